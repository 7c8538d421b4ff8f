"""Finding a face of unknown place and size: try the template on everything like a nose."""

import math

import numpy as np
from scipy import ndimage
from scipy.spatial.transform import Rotation

from shapemetric.faces import template
from shapemetric.faces.depth import DepthImage
from shapemetric.faces.frame import STEP_SIZES, Frame
from shapemetric.faces.surface import NoFaceError
from shapemetric.support.arrays import FloatArray, IntArray

_PIXELS = 100
_REACHES = (2, 3, 4, 6, 8, 11, 16, 23, 32)  # In pixels. Each stands for _NOSE_REACH in turn.
_NOSE_REACH = 20.0  # Millimetres from a nose's tip to its foot.
_PEAKS = 11
_TIP_PULL = 0.05
_ROLLS = Rotation.from_rotvec(np.outer([-0.5, 0, 0.5], [0, 0, 1])).as_matrix()


def detect(vertices: FloatArray, triangles: IntArray, tip: FloatArray | None) -> Frame:
    """The rough frame in which the template fits best, starting from ``tip`` if that is given."""
    # Stray fragments far from the face must not widen the view.
    least, low, high, most = np.quantile(vertices[:, :2], [0, 0.02, 0.98, 1], axis=0)
    margin = 0.25 * (high - low)
    box = np.array([np.maximum(least, low - margin), np.minimum(most, high + margin)])
    sides = box[1] - box[0]
    if sides.min() <= sides.max() / 20:
        raise NoFaceError("seen from +z it is only a sliver")
    image = DepthImage.render(vertices, triangles, box, np.sqrt(sides.prod()) / _PIXELS)
    if np.isnan(image.z).all():
        raise NoFaceError("nothing of it can be seen from +z")

    if tip is None:
        tips, reaches = _peaks(image)
    else:
        tips, reaches = np.tile(tip, (len(_REACHES), 1)), np.array(_REACHES, dtype=np.float64)
    frames = Frame(
        np.repeat(tips, len(_ROLLS), axis=0),
        np.tile(_ROLLS, (len(tips), 1, 1)),
        np.repeat(reaches * image.pixel / _NOSE_REACH, len(_ROLLS)),
    )
    tips = frames.origin
    frames, scores = _fit(frames, tips, image, 10.0, [20, 15, 10, 8, 6])
    best = np.argsort(-scores)[:8]
    frames, scores = _fit(frames[best], tips[best], image, 7.0, [8, 6, 5, 5, 4, 4])
    return frames[scores.argmax()]


def _peaks(image: DepthImage) -> tuple[FloatArray, FloatArray]:
    """The points (n, 3) that stand out most, and over what reach.

    A point stands out by the least angle through which the surface bends between two opposite
    neighbours. Tilt barely changes that, and ridges, steps and cut edges score little.
    """
    z = ndimage.median_filter(image.filled(), 3)
    margin, (rows, columns) = max(_REACHES), z.shape
    padded = np.pad(((z - z.max()) / image.pixel).astype(np.float32), margin, mode="edge")

    def fall(i: int, j: int, stride: int) -> FloatArray:
        here, there = padded[margin:, margin:], padded[margin + i :, margin + j :]
        window = np.s_[:rows:stride, :columns:stride]
        angle: FloatArray = np.arctan((here[window] - there[window]) / math.hypot(i, j))
        return angle

    found = []
    for reach in _REACHES:
        slant, stride = round(reach / math.sqrt(2)), 1 + reach // 6
        pairs = (reach, 0), (0, reach), (slant, slant), (slant, -slant)
        bend = np.min([fall(i, j, stride) + fall(-i, -j, stride) for i, j in pairs], axis=0)
        bend *= np.isfinite(image.z[::stride, ::stride])
        greatest = ndimage.maximum_filter(bend, 2 * (reach // stride) + 1)
        places = np.argwhere((bend > 0.2) & (bend == greatest))
        top = places[np.argsort(-bend[tuple(places.T)], kind="stable")[:3]]
        found += [(bend[i, j], stride * i, stride * j, reach) for i, j in top]
    peaks = [peak[1:] for peak in sorted(found, reverse=True)[:_PEAKS]]
    # In a scan of just one side the nose is on the rim, where no bend shows, but it is foremost.
    foremost = np.unravel_index(np.where(np.isnan(image.z), -np.inf, z).argmax(), z.shape)
    i, j, reaches = np.array(peaks + [(*foremost, reach) for reach in _REACHES[-4:-1]]).T
    places = image.corner + image.pixel * np.column_stack([i, j])
    return np.column_stack([places, z[i, j]]), reaches.astype(np.float64)


def _fit(
    frames: Frame, tips: FloatArray, image: DepthImage, spacing: float, tolerances: list[float]
) -> tuple[Frame, FloatArray]:
    """Robust Gauss-Newton steps on all frames at once, and how well each then fits."""
    samples = template.samples(spacing)
    normals = samples.normals / np.linalg.norm(samples.normals, axis=0)
    motions = template.motions(samples.points, normals)

    def misfit(frames: Frame) -> tuple[FloatArray, FloatArray]:
        x, y, z = np.moveaxis(frames.place(samples.points), 1, 0)
        facing = frames.axes[:, 2] @ normals
        gaps = (image.at(x, y) - z) / frames.scale[:, None] * np.maximum(facing, 0.3)
        seen = np.isfinite(gaps) & (facing > 0.15)
        return np.where(seen, gaps, 0), seen * samples.weights

    for tolerance in tolerances:
        gaps, weights = misfit(frames)
        weighted = (weights / (1 + (gaps / tolerance) ** 2) ** 2)[:, None] * motions
        normal = weighted @ motions.T + np.diag((0.05 * tolerance / STEP_SIZES) ** 2)
        pull = weighted @ gaps[..., None]
        # The template's tip is held near the peak, or it slides down to the lips.
        offsets = np.einsum("ni,nij->nj", tips - frames.origin, frames.axes[..., :2])
        normal[:, [3, 4], [3, 4]] += _TIP_PULL
        pull[:, 3:5, 0] += _TIP_PULL * offsets / frames.scale[:, None]
        step = np.linalg.solve(normal, pull)[..., 0]
        frames = frames.moved(step.clip(-STEP_SIZES, STEP_SIZES))

    gaps, weights = misfit(frames)
    scores = template.likeness(samples.points, gaps, weights)
    # A chin can pass for a small nose, and a whole face for a large one that overhangs the scan.
    # So a near tie goes to the frame that explains more, and that is seen more fully.
    scores *= (frames.scale / frames.scale.max()) ** 0.1 * weights.sum(axis=1) ** 0.25
    return frames, scores * ((frames.axes[:, 1, 1] > 0.4) & (frames.axes[:, 2, 2] > 0.4))
