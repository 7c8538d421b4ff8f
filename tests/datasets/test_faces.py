import numpy as np
import pytest

from shapemetric.datasets import make_face


def test_an_identity_repeats_and_differs_from_the_next():
    np.testing.assert_array_equal(make_face(4)[0], make_face(4)[0])
    assert np.abs(make_face(4)[0] - make_face(5)[0]).max() > 2


def test_an_expression_moves_the_jaw_and_not_the_brow():
    neutral, moved = make_face(1)[0], make_face(1, expression=0.25)[0]
    motion = np.linalg.norm(moved - neutral, axis=1)
    assert motion[neutral[:, 1] < -50].max() > 2
    assert motion[neutral[:, 1] > 40].max() < 0.01


@pytest.mark.parametrize("bad", [{"identity": -1}, {"expression": 2}, {"spacing": 1e-3}])
def test_limits(bad):
    with pytest.raises(ValueError, match=next(iter(bad))):
        make_face(**bad)
