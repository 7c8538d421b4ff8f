"""Fragments against the best arc of an outline."""

import numpy as np
import pytest
from scipy.spatial import KDTree

from shapemetric import ElasticMetric
from tests.reference.elastic import matched_distance
from tests.reference.hard_curves import ROUND, random_rotation

CLOSED = ElasticMetric(closed=True)


def blob(rng, dim=2):
    waves = (rng.normal(size=(2, 1)) * np.cos(k * ROUND + rng.uniform(0, 7)) for k in range(2, 8))
    radius, height = 0.07 * sum(waves)
    return np.column_stack([np.cos(ROUND), np.sin(ROUND), height])[:, :dim] * (1 + radius[:, None])


def piece(outline, rng, share):
    return np.roll(outline, rng.integers(len(outline)), axis=0)[: round(share * len(outline))]


@pytest.mark.parametrize("dim", [2, 3])
@pytest.mark.parametrize("share", [0.35, 0.6, 0.95])
@pytest.mark.parametrize("reflection", [False, True])
def test_a_piece_is_found_and_laid_on_its_outline(dim, share, reflection):
    rng = np.random.default_rng(dim)
    metric = ElasticMetric(closed=True, reflection=reflection)
    for direction in 1, -1:
        outline = blob(rng, dim)
        mirror = np.diag([-1 if reflection else 1] + [1] * (dim - 1))
        fragment = 7 * piece(outline, rng, share)[::direction] @ mirror @ random_rotation(rng, dim)
        fragment += 100
        match = metric.match_part(fragment, outline)
        assert match.distance < 0.08
        assert matched_distance(match.reference, match.aligned) == pytest.approx(match.distance)
        assert match.scale == pytest.approx(7, rel=0.03)
        laid = match.scale * outline @ match.rotation.T + match.translation
        assert KDTree(laid).query(fragment)[0].max() < 0.3

        # The warp says where on the resampled outline the arc lies.
        vertices = metric.align(outline, outline).reference
        at = 100 * (match.warp[[0, -1], 1] % 1)
        ends = np.column_stack([np.interp(at, range(101), axis) for axis in vertices.T])
        chord, expected = np.diff(ends, axis=0)[0], match.aligned[-1] - match.aligned[0]
        turned = chord @ match.rotation.T / np.linalg.norm(chord)
        np.testing.assert_allclose(turned, expected / np.linalg.norm(expected), atol=1e-9)


def test_no_worse_than_a_grid_of_arcs():
    rng = np.random.default_rng(0)
    between_arcs = ElasticMetric(closed=False, resolution=50, reversal=True)
    ratios = []
    for _ in range(8):
        fragment, outline = piece(blob(rng), rng, 0.6), blob(rng)
        twice = np.tile(CLOSED.align(outline, outline).reference[:-1], (2, 1))
        arcs = [twice[i : i + n + 1] for i in range(0, 100, 4) for n in range(32, 100, 10)]
        best = between_arcs.pairwise([fragment], arcs).min()
        ratios.append(CLOSED.match_part(fragment, outline).distance / best)
    assert np.mean(ratios) < 1
    assert max(ratios) < 1.05


def test_pose_and_start_change_nothing():
    rng = np.random.default_rng(1)
    fragment, outline = piece(blob(rng), rng, 0.5), blob(rng)
    moved = 3 * fragment[::-1] @ random_rotation(rng, 2), np.roll(outline, 77, axis=0)[::-1] + 5
    expected = CLOSED.match_part(fragment, outline).distance
    assert CLOSED.match_part(*moved).distance == pytest.approx(expected, abs=1e-6)


def test_options_admit_only_what_they_name():
    rng = np.random.default_rng(2)
    outline = blob(rng)
    fragment, fixed = piece(outline, rng, 0.7), ElasticMetric(closed=True, rotation=False)
    same, mirrored = (CLOSED.match_part(fragment * [x, 1], outline).distance for x in (1, -1))
    assert mirrored > 3 * same
    assert fixed.match_part(fragment, outline).distance < 0.05
    assert fixed.match_part(fragment @ [[0, 1], [-1, 0]], outline).distance > 0.1


@pytest.mark.parametrize("resolution", [3, 20, 333])
def test_any_resolution(resolution):
    outline = blob(rng := np.random.default_rng(3))
    metric = ElasticMetric(closed=True, resolution=resolution)
    match = metric.match_part(piece(outline, rng, 0.6), outline)
    assert matched_distance(match.reference, match.aligned) == pytest.approx(match.distance)
    assert match.distance < 0.02 + 4 / resolution


CIRCLE = np.column_stack([np.cos(ROUND), np.sin(ROUND)])


@pytest.mark.parametrize(
    ("fragment", "message"),
    [
        (CIRCLE, "fragment: it is closed"),
        (np.vstack([CIRCLE[::150], CIRCLE[:1]]), "fragment: it is closed"),
        (CIRCLE[:300:100], "too short.*not 3"),
        (CIRCLE[:10], "too short or too straight"),
        (np.ones((9, 2)), "no length"),
        (np.vstack([CIRCLE[:200], [[np.nan, 0]]]), "fragment: point 200 is missing"),
        (np.pad(CIRCLE[:200], ((0, 0), (0, 1))), "3 dimensions, but the outline has 2"),
    ],
)
def test_a_bad_fragment_is_refused(fragment, message):
    with pytest.raises(ValueError, match=message):
        CLOSED.match_part(fragment, CIRCLE)


def test_the_outline_must_be_one():
    with pytest.raises(ValueError, match="outline: too few points"):
        CLOSED.match_part(CIRCLE[:200], CIRCLE[:2])
    with pytest.raises(ValueError, match="closed outlines"):
        ElasticMetric(closed=False).match_part(CIRCLE[:200], CIRCLE)
