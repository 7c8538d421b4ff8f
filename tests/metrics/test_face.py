import pickle

import numpy as np
import pytest
from scipy.spatial.transform import Rotation

import shapemetric
from shapemetric import FaceMetric, NotSupportedError, Shapes, facial_curves
from shapemetric.datasets import make_face

METRIC = FaceMetric()
TURN = Rotation.from_rotvec([2, -1, 0.5]).as_matrix()


@pytest.fixture(scope="module")
def gallery():
    return np.array([facial_curves(*make_face(i)) for i in (0, 1, 2, 3, 5, 6)])


def only(curves, kept):
    result = np.full_like(curves, np.nan)
    result[kept] = curves[kept]
    return result


def test_pose_place_size_and_order_do_not_matter(gallery):
    a, b = gallery[:2]
    moved = 1e-3 * b @ TURN + [5, 6, 7]
    assert METRIC.distance(a, a) == 0
    assert METRIC.distance(b, moved) < 1e-9
    assert METRIC.distance(a, b) == METRIC.distance(b, a) > 0.005
    assert METRIC.distance(a, moved) == pytest.approx(METRIC.distance(a, b), rel=1e-4)


def test_the_distance_is_the_mean_gap_along_the_normal():
    # No rigid motion or scaling takes up any of this wave, so it is all left.
    angles, radii = np.arange(120)[:, None] * np.pi / 60, np.linspace(0, 1, 101)
    height = 0.01 * radii * np.cos(3 * angles)
    wave = np.stack([-radii * np.sin(angles), radii * np.cos(angles), height], axis=2)
    expected = np.average(np.abs(height).mean(axis=0), weights=np.sqrt(radii))
    found = FaceMetric(mouth_weight=1).distance(wave, wave * [1, 1, 0])
    assert found == pytest.approx(expected, rel=0.05)


def test_cutting_from_another_tip_in_another_pose_barely_counts(gallery):
    mesh = make_face(0)
    face = shapemetric.faces.find_face(*mesh)
    pose = face.pose @ Rotation.from_rotvec([0.05, 0.03, 0.02]).as_matrix()
    tip = face.nose_tip + np.array([1, 1, 0])
    again = facial_curves(*mesh, nose_tip=tip, pose=pose, radius=1.03 * face.radius)
    distances = METRIC.pairwise([again], gallery)[0]
    assert distances[0] < distances[1:].min() / 5


def test_the_mouth_is_discounted(gallery):
    laughing = facial_curves(*make_face(0, expression=1))
    alike = FaceMetric(mouth_weight=1)
    assert METRIC.distance(gallery[0], laughing) < alike.distance(gallery[0], laughing) / 2


def test_whole_and_partial_curves_of_one_scan_agree(gallery):
    partial = facial_curves(*make_face(0), partial_curves=True)
    distances = METRIC.pairwise([partial], gallery)[0]
    assert distances[0] < distances[1:].min() / 10


def test_a_part_is_not_nearer_to_strangers_than_the_whole(gallery):
    others = ~np.eye(len(gallery), dtype=bool)
    whole = np.median(METRIC.pairwise(gallery)[others])
    halves = np.median(METRIC.pairwise([only(c, slice(20)) for c in gallery], gallery)[others])
    assert 0.75 < halves / whole < 1.33


def test_faces_that_share_too_little_are_named_or_marked(gallery):
    left, right = only(gallery[0], slice(22)), only(gallery[0], slice(18, 40))
    shapes = Shapes([gallery[1], left, right], names=["whole", "left", "right"])
    with pytest.raises(ValueError, match="'left' and shape 'right' have too little"):
        METRIC.pairwise(shapes)
    marked = np.isinf(METRIC.pairwise(shapes, incomparable="inf"))
    assert np.argwhere(marked).tolist() == [[1, 2], [2, 1]]


def test_align_gives_the_motion_in_either_order(gallery):
    a = gallery[0]
    b = only(2 * a @ TURN + [5, 6, 7], slice(25))
    for first, second in (a, b), (b, a):
        match = METRIC.align(first, second)
        assert match.distance == METRIC.distance(first, second)
        assert match.reference.shape == (40, 16, 3)
        radius = np.linalg.norm(first[0, -1] - first[0, 0])
        assert np.nanmax(np.abs(METRIC.assemble(second, first) - first)) < 0.003 * radius
        assert np.nanmedian(np.abs(match.aligned - match.reference)) < 1e-3
    np.testing.assert_allclose(METRIC.align(a, b).rotation, TURN, atol=5e-3)


def test_it_is_saved_and_pickled_with_its_index(gallery, tmp_path):
    metric = FaceMetric(mouth_weight=0.5)
    assert pickle.loads(pickle.dumps(metric)) == metric != METRIC
    shapemetric.ShapeIndex(metric, random_state=0).fit(gallery).save(tmp_path / "index")
    loaded = shapemetric.load(tmp_path / "index")
    assert loaded.metric == metric
    distances, _ = loaded.search(gallery[:1], k=3)
    np.testing.assert_allclose(distances[0], np.sort(metric.pairwise(gallery)[0])[:3])


@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (lambda c: c[:3], "4 or more curves"),
        (lambda c: c[::2], "20 curves"),
        (lambda c: c[..., :2], "3 dimensions"),
        (lambda c: c * np.nan, "all of its curves are missing"),
        (lambda c: c + np.inf, "infinite"),
        (lambda c: c[:, ::-1], "do not start at one point"),
        (lambda c: 0 * c, "end where they start"),
        (lambda c: only(c, slice(0, 40, 2)), "no two neighbouring curves"),
    ],
)
def test_other_shapes_are_refused(gallery, spoil, message):
    with pytest.raises(ValueError, match=message):
        METRIC.distance(gallery[0], spoil(gallery[1]))


def test_bad_weights_and_means_are_refused(gallery):
    for weight in -1, 2, np.nan, "half":
        with pytest.raises(ValueError, match="mouth_weight must be"):
            FaceMetric(mouth_weight=weight)
    with pytest.raises(NotSupportedError, match="FaceMetric"):
        METRIC.mean(gallery)


def test_real_depth_frames_find_their_subject_by_a_wide_margin(shared):
    def curves(name):
        scan = np.load(shared / "data" / "faces" / f"{name}.npz")
        return facial_curves(scan["vertices"], scan["triangles"], partial_curves=True)

    frames = [curves(f"phone_{number}") for number in (36, 54, 86)]
    enrolled = [curves(name) for name in ("phone_fused", "menpo", "rvcg", "infinite_scan")]
    distances = METRIC.pairwise(frames, enrolled)
    assert (distances[:, 1:].min(axis=1) > 3 * distances[:, 0]).all()
    assert METRIC.distance(frames[0], frames[2]) < distances[:, 1:].min() / 2
