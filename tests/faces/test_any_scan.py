"""Scans as they come: turned any way, without triangles, in part, or of something else."""

import numpy as np
import pytest
import trimesh
from scipy.spatial.transform import Rotation

from shapemetric import facial_curves
from shapemetric.datasets import make_face
from shapemetric.faces import find_face

VERTICES, TRIANGLES = make_face(0)
CLEAN = facial_curves(VERTICES, TRIANGLES)
TURNS = Rotation.random(8, random_state=0).as_matrix()
REAL = ["infinite_scan", "menpo", "phone_36", "phone_54", "phone_86", "phone_fused", "rvcg", "vtk"]


def gap(curves):
    return np.nanmean(np.linalg.norm(curves - CLEAN, axis=2))


def real_scan(shared, name):
    """Upright, with the nose tip at the origin."""
    scan = np.load(shared / "data" / "faces" / f"{name}.npz")
    return (scan["vertices"] - scan["nose_tip"]) @ scan["upright"], scan["triangles"]


@pytest.mark.parametrize("turn", [np.diag([-1, -1, 1]), np.diag([1, -1, -1]), TURNS[0]])
def test_any_orientation(turn):
    assert gap(facial_curves(VERTICES @ turn, TRIANGLES) @ turn.T) < 0.3


def test_the_thread_count_does_not_change_the_result():
    one, two = (facial_curves(VERTICES @ TURNS[1], n_jobs=n_jobs) for n_jobs in (1, 2))
    np.testing.assert_array_equal(one, two)


def test_find_face_gives_what_facial_curves_takes():
    face = find_face(VERTICES, TRIANGLES)
    given = {"nose_tip": face.nose_tip, "pose": face.pose, "radius": face.radius}
    np.testing.assert_allclose(facial_curves(VERTICES, TRIANGLES, **given), CLEAN, atol=1e-6)
    assert 0.86 < face.likeness < 1


def test_a_given_pose_that_hides_the_face_is_refused():
    with pytest.raises(ValueError, match="once it is turned by pose"):
        facial_curves(VERTICES * [1, -1, -1], TRIANGLES, pose=np.eye(3))


@pytest.mark.parametrize(
    ("turn", "shift"),
    [
        (np.eye(3), [200, 0, 0]),
        (0.6 * np.eye(3), [120, 0, 0]),
        (np.diag([-1, 1, -1]), [0, 0, -100]),
        (1.3 * TURNS[2], [300, 900, -500]),
    ],
)
def test_two_faces_need_a_choice(turn, shift):
    vertices = np.vstack([VERTICES, VERTICES @ turn + shift])
    triangles = np.vstack([TRIANGLES, TRIANGLES + len(VERTICES)])
    with pytest.raises(ValueError, match="more than one"):
        facial_curves(vertices, triangles)
    assert gap(facial_curves(vertices, triangles, nose_tip=CLEAN[0, 0])) < 0.3


def test_a_cloud_of_the_vertices_gives_the_meshs_curves():
    assert gap(facial_curves(VERTICES)) < 0.5  # A fifth of the points' spacing.


def test_a_cloud_that_is_uneven_noisier_than_its_spacing_and_has_strays():
    rng = np.random.default_rng(0)
    dense = rng.permutation(make_face(0, spacing=0.5)[0])[:40_000]
    strays = rng.uniform(VERTICES.min(axis=0), VERTICES.max(axis=0), (200, 3))
    curves = facial_curves(np.vstack([dense + rng.normal(0, 0.7, dense.shape), strays]))
    assert np.isfinite(curves).mean() > 0.85
    assert gap(curves) < 1


def test_a_depth_cameras_frame_with_a_wall_and_unmeasured_pixels():
    x, y = np.meshgrid(np.arange(-900, 900, 15.0), np.arange(-700, 700, 15.0))
    wall = np.column_stack([x.ravel(), y.ravel(), np.full(x.size, -600)])
    frame = np.full((150, 150, 3), np.nan)
    frame[-3:] = 0
    points = np.vstack([VERTICES, wall]) * [1, -1, -1] + [0, 0, 800]  # y is down, and z is depth.
    frame.reshape(-1, 3)[: len(points)] = points / 1000
    assert gap((1000 * facial_curves(frame) - [0, 0, 800]) * [1, -1, -1]) < 0.5


@pytest.mark.parametrize(
    "cloud",
    [np.full((500, 3), np.nan), np.outer(np.arange(500), [1, 2, 3]), np.tile(np.eye(3), (99, 1))],
)
def test_a_cloud_with_no_surface(cloud):
    with pytest.raises(ValueError, match="no usable face"):
        facial_curves(cloud)


def test_partial_curves_keep_all_that_the_scan_has():
    triangles = TRIANGLES[(VERTICES[:, 0] < 20)[TRIANGLES].all(axis=1)]
    curves = facial_curves(VERTICES, triangles, partial_curves=True, smoothing=0)
    reach = np.linalg.norm(curves - curves[:, :1], axis=2)
    assert np.nanmax(np.abs(reach / np.nanmax(reach) - np.linspace(0, 1, 101))) < 0.01
    assert 17 < np.nanmax(curves[30, :, 0]) < 22
    through_the_eye = np.isfinite(reach[5]).astype(int)
    assert np.diff(through_the_eye)[np.diff(through_the_eye) != 0].tolist() == [-1, 1]


@pytest.mark.parametrize(("name", "turn"), list(zip(REAL, TURNS, strict=True)))
def test_real_scans_lying_any_way(shared, name, turn):
    vertices, triangles = real_scan(shared, name)
    face = find_face(vertices @ turn, triangles)
    assert np.linalg.norm(face.nose_tip) < face.radius * 5 / 75
    assert (turn @ face.pose)[1, 1] > 0.9


@pytest.mark.parametrize("flaw", ["no forehead", "fringe", "lopsided"])
def test_a_real_face_with_a_flaw_is_still_found(shared, flaw):
    vertices, triangles = real_scan(shared, "menpo")
    x, y, z = vertices.T
    if flaw == "no forehead":
        triangles = triangles[(y < 38)[triangles].all(axis=1)]
    elif flaw == "fringe":
        z += 10 * (y > 48 - 0.3 * x)
    else:
        z += 7 * np.exp(-((x - 30) ** 2 + (y - 15) ** 2) / 900)
    assert np.linalg.norm(find_face(vertices, triangles).nose_tip[:2]) < 4


def test_a_real_bust_without_its_face_is_refused(shared):
    vertices, triangles = real_scan(shared, "infinite_scan")
    with pytest.raises(ValueError, match="no usable face"):
        facial_curves(vertices, triangles[(vertices[:, 2] < -0.14)[triangles].all(axis=1)])


def test_a_doubtful_face_is_taken_only_from_the_front():
    shallow = min(map(make_face, range(30)), key=lambda mesh: find_face(*mesh).likeness)
    assert find_face(*shallow).likeness < 0.83
    turn = Rotation.from_euler("y", 55, degrees=True)
    with pytest.raises(ValueError, match="no usable face"):
        find_face(turn.apply(shallow[0]), shallow[1])


@pytest.mark.parametrize("identity", [1073, 2062, 3098])
def test_the_nose_alone_is_not_taken_for_a_face_of_half_the_size(identity):
    assert 65 < find_face(*make_face(identity)).radius < 90


@pytest.mark.parametrize(
    ("seed", "turn"),
    [
        *((seed, TURNS[0]) for seed in (12, 14, 18)),
        *((seed, np.eye(3)) for seed in (1031, 1100, 1155, 1194)),
    ],
)
def test_a_bumpy_sphere_is_refused(seed, turn):
    """The turned ones fit with odd proportions, and the upright ones with a hill for a nose."""
    rng, sphere = np.random.default_rng(seed), trimesh.creation.icosphere(4)
    radii = np.ones(len(sphere.vertices))
    for centre in sphere.vertices[rng.choice(len(radii), 60)]:
        width, height = rng.uniform(0.1, 0.4), rng.normal(0, 0.4)
        for place in centre, centre * [-1, 1, 1]:
            radii += height * width * np.exp(-((sphere.vertices - place) ** 2).sum(1) / width**2)
    with pytest.raises(ValueError, match="no usable face"):
        find_face(sphere.vertices * radii[:, None] @ turn, sphere.faces)


@pytest.mark.parametrize("identity", [0, 10])
def test_an_upright_face_with_odd_proportions_is_found(identity):
    vertices, triangles = make_face(identity)
    receding_jaw = np.outer(25 / (1 + np.exp((vertices[:, 1] + 26) / 3)), [0, 0, -1])
    face = find_face(vertices + receding_jaw, triangles)
    assert face.likeness < 0.83
    assert np.linalg.norm(face.nose_tip - find_face(vertices, triangles).nose_tip) < 2
