import numpy as np
from numpy.testing import assert_allclose, assert_array_equal

from shapemetric.datasets import make_phantom


def test_geometry():
    phantom = make_phantom(4000, random_state=0)
    low, high = (phantom[phantom.labels == label].to_array() for label in ("low", "high"))
    assert_allclose(low.mean(axis=0), [[0, 0], [1, 0], [1, 1], [0, 1]], atol=0.02)
    assert_allclose(high.mean(axis=0), [[0, 0], [1, 0], [1, 1.48], [0, 1.48]], atol=0.02)
    assert_allclose(high.std(axis=0).mean(axis=1), [0, 0.3, 0.05, 0.05], rtol=0.05)


def test_a_seed_repeats_it():
    first, again, other = (np.asarray(make_phantom(random_state=seed)) for seed in (1, 1, 2))
    assert_array_equal(first, again)
    assert not np.array_equal(first, other)
