import numpy as np
import pytest
import trimesh
from scipy.spatial import KDTree
from scipy.spatial.transform import Rotation

from shapemetric import CurveSetMetric, ElasticMetric, facial_curves
from shapemetric.datasets import make_face
from shapemetric.faces import find_face

METRIC = CurveSetMetric(ElasticMetric(closed=False))
VERTICES, TRIANGLES = make_face(0)
TIP = VERTICES[VERTICES[:, 2].argmax()]


@pytest.fixture(scope="module")
def clean():
    return facial_curves(VERTICES, TRIANGLES)


def turn(*degrees):
    return Rotation.from_euler("xyz", degrees, degrees=True).as_matrix()


def held(curves):
    return np.isfinite(curves).all(axis=(1, 2))


def gap(curves, others):
    """The mean distance between matching points, over the curves that both have."""
    return np.nanmean(np.linalg.norm(curves - others, axis=2))


def without(gone, triangles=TRIANGLES):
    return triangles[~gone[triangles].any(axis=1)]


def ellipsoid(centre, radii):
    sphere = trimesh.creation.icosphere(3)
    return sphere.vertices * radii + centre, sphere.faces


def joined(*meshes):
    return trimesh.util.append_faces(*zip(*meshes, strict=True))


def test_curves_run_from_the_tip_to_one_radius_in_order(clean):
    assert clean.shape == (40, 101, 3)
    assert (held(clean) | np.isnan(clean).all(axis=(1, 2))).all()
    assert held(clean).sum() >= 34
    curves = clean[held(clean)]
    assert np.ptp(curves[:, 0], axis=0).max() < 1e-9
    assert np.linalg.norm(curves[0, 0] - TIP) < 3
    radii = np.linalg.norm(curves[:, -1] - curves[:, 0], axis=1)
    assert 60 < radii.min() <= radii.max() < 1.05 * radii.min() < 90
    up, left, down, right = (clean[::10, -1] - clean[::10, 0])[:, :2]
    assert min(up[1], -left[0], -down[1], right[0]) > 45


def test_a_cone_is_cut_exactly():
    # Its rim is a polygon, so the half-planes pass through vertices and along edges.
    angles = np.linspace(0, 2 * np.pi, 120, endpoint=False)
    rim = np.column_stack([-np.sin(angles), np.cos(angles), -np.ones(120)])
    fan = [[120, i, (i + 1) % 120] for i in range(120)]
    vertices = np.vstack([50 * rim, [0, 0, 0]])
    curves = facial_curves(
        vertices, fan, nose_tip=[0, 0, 0], pose=np.eye(3), radius=2, n_curves=8, n_points=5
    )
    expected = rim[::15, None] * np.linspace(0, np.sqrt(2), 5)[:, None]
    np.testing.assert_allclose(curves, expected, atol=1e-9)


def test_unsmoothed_curves_lie_on_the_mesh():
    curves = facial_curves(VERTICES, TRIANGLES, smoothing=0)
    points = curves[10:31].reshape(-1, 3)  # The lower half has no holes.
    corners = VERTICES[TRIANGLES]
    nearby = KDTree(corners.mean(axis=1)).query(points, 8)[1]
    repeated = np.repeat(points, 8, axis=0)
    closest = trimesh.triangles.closest_point(corners[nearby.ravel()], repeated)
    distances = np.linalg.norm(closest - repeated, axis=1).reshape(-1, 8).min(axis=1)
    assert np.median(distances) < 1e-6
    assert distances.max() < 0.1


@pytest.mark.parametrize("unit", [1e-12, 1e-3, 1e12])
def test_unit_and_place_do_not_matter(clean, unit):
    shift = np.array([1e5, -2e5, 3e5])
    curves = facial_curves((VERTICES + shift) * unit, TRIANGLES)
    np.testing.assert_allclose(curves / unit - shift, clean, atol=0.02)


def test_order_winding_and_soup_do_not_matter(clean):
    rng = np.random.default_rng(0)
    order = rng.permutation(len(VERTICES))
    triangles = rng.permutation(rng.permuted(np.argsort(order)[TRIANGLES], axis=1))
    np.testing.assert_allclose(facial_curves(VERTICES[order], triangles), clean, atol=1e-6)
    soup = VERTICES[TRIANGLES].reshape(-1, 3)
    curves = facial_curves(soup, np.arange(len(soup)).reshape(-1, 3))
    np.testing.assert_allclose(curves, clean, atol=1e-6)


@pytest.mark.parametrize("signs", list(np.ndindex(2, 2, 2)))
def test_thirty_degrees_on_each_axis(clean, signs):
    pose = turn(*(60 * np.array(signs) - 30))
    assert gap(facial_curves(VERTICES @ pose.T, TRIANGLES) @ pose, clean) < 0.3


@pytest.mark.parametrize("spacing", [1.0, 4.0])
def test_other_densities(clean, spacing):
    assert gap(facial_curves(*make_face(0, spacing=spacing)), clean) < 1.5


def test_noise_and_spikes(clean):
    rng = np.random.default_rng(1)
    vertices = VERTICES + rng.normal(0, 0.2, VERTICES.shape)
    spikes = rng.choice(len(vertices), 80, replace=False)
    vertices[spikes, 2] += rng.choice([-1, 1], 80) * rng.uniform(5, 60, 80)
    curves = facial_curves(vertices, TRIANGLES)
    assert held(curves).sum() >= held(clean).sum() - 2
    assert np.nanmax(np.linalg.norm(curves - clean, axis=2)) < 2


def test_head_shoulders_and_debris(clean):
    head, neck = ellipsoid([0, 10, -10], [74, 115, 70]), ellipsoid([0, -130, -20], [50, 80, 50])
    chest, hair = ellipsoid([0, -290, 0], [230, 130, 130]), ellipsoid([35, -20, 130], 4)
    stray = trimesh.creation.box([5, 5, 5])
    vertices, triangles = joined(
        (VERTICES, TRIANGLES), head, neck, chest, hair, (stray.vertices + 5000, stray.faces)
    )
    pose = turn(15, -20, 10)
    assert gap(facial_curves(vertices @ pose.T, triangles) @ pose, clean) < 0.5


def test_a_missing_side_marks_its_curves(clean):
    curves = facial_curves(VERTICES, without(VERTICES[:, 0] > 20))
    assert not held(curves)[25:36].any()
    assert held(curves)[8:21].all()
    assert gap(curves, clean) < 0.7


def test_small_holes_are_bridged_and_large_ones_are_not(clean):
    from_cheek = np.linalg.norm(VERTICES - clean[10, 65], axis=1)
    assert held(facial_curves(VERTICES, without(from_cheek < 2)))[10]
    assert not held(facial_curves(VERTICES, without(from_cheek < 12)))[10]


def test_a_lost_tip_is_restored(clean):
    curves = facial_curves(VERTICES, without(np.linalg.norm(VERTICES - TIP, axis=1) < 2))
    assert held(curves).sum() >= held(clean).sum() - 2
    assert np.linalg.norm(curves[0, 0] - clean[0, 0]) < 1


@pytest.mark.parametrize("radius", [7, 9])
def test_a_wide_hole_at_the_tip_needs_the_tip_given(radius):
    no_tip = without(np.linalg.norm(VERTICES - TIP, axis=1) < radius)
    with pytest.raises(ValueError, match="give nose_tip"):
        facial_curves(VERTICES, no_tip)
    starts = facial_curves(VERTICES, no_tip, nose_tip=TIP, partial_curves=True)[:, 0]
    np.testing.assert_allclose(starts, np.tile(TIP, (40, 1)), atol=1e-9)


def test_a_shadow_under_the_nose_does_not_hide_the_tip(clean):
    x, y, _ = (VERTICES - TIP).T
    curves = facial_curves(VERTICES, without((np.abs(x) < 12) & (y < -4) & (y > -16)))
    assert (np.abs(curves[0, 0] - clean[0, 0]) < [0.5, 2.5, 0.5]).all()  # It slides up the ridge.


@pytest.mark.parametrize("beyond", [3, 6])
def test_a_scan_that_ends_at_the_midline_needs_its_pose_given(clean, beyond):
    half = without(VERTICES[:, 0] > beyond)
    with pytest.raises(ValueError, match=r"too near the midline.*give pose"):
        facial_curves(VERTICES, half)
    assert gap(facial_curves(VERTICES, half, pose=find_face(VERTICES, TRIANGLES).pose), clean) < 2


def test_given_tip_pose_and_radius(clean):
    pose = turn(100, 40, 170)
    vertices = VERTICES @ pose.T
    assert gap(facial_curves(vertices, TRIANGLES, nose_tip=pose @ TIP, pose=pose) @ pose, clean) < 4
    curves = facial_curves(vertices, TRIANGLES, nose_tip=pose @ TIP, pose=pose, radius=30) @ pose
    np.testing.assert_allclose(curves[:, 0], np.tile(TIP, (40, 1)), atol=1e-9)
    np.testing.assert_allclose(np.linalg.norm(curves[:, -1] - TIP, axis=1), 30)
    np.testing.assert_allclose(curves[0, :, 0], TIP[0], atol=1e-9)
    np.testing.assert_allclose(facial_curves(VERTICES, TRIANGLES, nose_tip=TIP)[0, 0], TIP)


def test_inputs_are_not_changed_and_unused_vertices_are_ignored(clean):
    vertices = np.vstack([VERTICES, [np.nan] * 3, [1e9] * 3])
    vertices.flags.writeable = False
    np.testing.assert_array_equal(facial_curves(vertices, TRIANGLES.astype(np.uint16)), clean)


def fine(mesh):
    mesh = mesh.subdivide().subdivide()
    return mesh.vertices, mesh.faces


NOT_FACES = {
    "plane": (VERTICES * [1, 1, 0], TRIANGLES),
    "tilted plane": (VERTICES * [1, 1, 0] @ turn(20, 20, 0), TRIANGLES),
    "edge-on plane": (VERTICES * [0, 1, 1], TRIANGLES),
    "sphere": ellipsoid(0, 1),
    "box": fine(trimesh.creation.box()),
    "cone": fine(trimesh.creation.cone(1, 1)),
    "point": (0 * VERTICES, TRIANGLES),
    "tiny": (VERTICES, TRIANGLES[:5]),
    "empty": (np.empty((0, 3)), np.empty((0, 3), dtype=int)),
    "empty lists": ([], []),
    "nose alone": (VERTICES, without(np.linalg.norm(VERTICES - TIP, axis=1) > 20)),
}


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("name", NOT_FACES)
def test_no_usable_face(name):
    with pytest.raises(ValueError, match="no usable face"):
        facial_curves(*NOT_FACES[name])


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"vertices": VERTICES.T}, r"vertices must be an array \(n, 3\)"),
        ({"vertices": np.vstack([VERTICES[:-1], [0, np.inf, 0]])}, r"vertex \d+ is NaN or inf"),
        ({"triangles": TRIANGLES + 1}, "numbered from 0"),
        ({"triangles": TRIANGLES - 1}, "vertex -1"),
        ({"triangles": TRIANGLES + 0.5}, "triangle 0 refers"),
        ({"nose_tip": [0, 0]}, "nose_tip must be"),
        ({"pose": np.diag([1, 1, -1])}, "pose must be a rotation"),
        ({"pose": 2 * np.eye(3)}, "pose must be a rotation"),
        ({"radius": 0}, "radius must be positive"),
        ({"radius": 500}, "smaller radius"),
        ({"n_curves": 10**6}, "n_curves must be from 4 to 360"),
        ({"n_points": 1}, "n_points must be"),
        ({"smoothing": np.nan}, "smoothing must be"),
    ],
)
def test_bad_arguments(change, message):
    with pytest.raises(ValueError, match=message):
        facial_curves(**{"vertices": VERTICES, "triangles": TRIANGLES} | change)


def recognised(neutral, expressive, noise):
    rng = np.random.default_rng(2)
    probes = []
    for vertices, triangles in expressive:
        vertices = vertices @ turn(*rng.uniform(-20, 20, 3)) + rng.normal(0, noise, vertices.shape)
        probes.append(facial_curves(vertices, triangles))
    return METRIC.pairwise(probes, [facial_curves(*mesh) for mesh in neutral]).argmin(axis=1)


def test_generated_faces_are_recognised():
    neutral = [make_face(i) for i in range(8)]
    expressive = [make_face(i, expression=0.5) for i in range(8)]
    assert recognised(neutral, expressive, 0.2).tolist() == list(range(8))


def test_morphable_faces_are_recognised(shared):
    model = dict(np.load(shared / "data" / "face_model_ict.npz"))
    rng, triangles = np.random.default_rng(3), model["triangles"]
    faces = model["vertices"] + np.tensordot(rng.normal(size=(8, 50)), model["identity_modes"], 1)
    weights = rng.uniform(0, 0.7, (8, 17)) * (rng.random((8, 17)) < 0.25)
    moved = faces + np.tensordot(weights, model["expression_modes"], 1)
    found = recognised([(v, triangles) for v in faces], [(v, triangles) for v in moved], 0.02)
    assert found.tolist() == list(range(8))
    assert np.linalg.norm(facial_curves(faces[0], triangles)[0, 0] - faces[0, 4841]) < 0.4
