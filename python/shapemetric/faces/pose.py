"""Settling a face's pose, size and nose tip, so that two scans of it agree."""

import numpy as np

from shapemetric.faces import template
from shapemetric.faces.depth import DepthImage
from shapemetric.faces.frame import STEP_SIZES, Frame
from shapemetric.faces.surface import NoFaceError
from shapemetric.support.arrays import FloatArray, IntArray

# Lengths are in the template's millimetres.
_BOX = np.array([[-64.0, -34.0], [64.0, 88.0]])
_PIXEL, _SPACING = 1.5, 3.0
_FROM_TEMPLATE, _FROM_MIRROR = 3.0, 1.0  # How far a face typically lies from each.
_STIFFNESS = 0.01  # Holds the amount of each of the template's parts near 1.
_TIP_PULL = 0.002, 0.1  # Holds the template's nose tip to the face's, in x and in y.
_CAP = np.mgrid[-12.0:13, -10:15, :1].reshape(3, -1)  # Where the tip is looked for.
_CAP_CENTRE = np.hypot(_CAP[0], _CAP[1]) < 4


def settle(vertices: FloatArray, triangles: IntArray, frame: Frame) -> tuple[Frame, float]:
    """The frame refined from a rough one, with its origin at the nose tip, and its likeness."""
    for attempt in range(4):  # Until the view is frontal, and so free of the first guess.
        image = DepthImage.render(frame.local(vertices), triangles, _BOX, _PIXEL)
        image = image.without_pits(13, 8.0).smoothed(1.2)
        view, fit = frame, _fit(image)
        frame = view.then(fit)
        if attempt > 0 and np.abs(fit.scale * fit.axes - np.eye(3)).max() < 0.04:
            break
    tip = fit.place(_tip(image, fit)[:, None])
    return Frame(view.place(tip)[:, 0], frame.axes, frame.scale), _likeness(image, fit)


def _gaps(image: DepthImage, frame: Frame, points: FloatArray) -> FloatArray:
    x, y, z = frame.place(points)
    gaps: FloatArray = (image.at(x, y) - z) / frame.scale
    return gaps


def _fit(image: DepthImage) -> Frame:
    """Fit the template to a nearly frontal image, by robust Gauss-Newton steps.

    The gaps at mirrored points are split into their mean and their difference. The difference
    does not depend on the template, and fixes the plane of symmetry. The mean fixes pitch and
    size, and one side can stand for it, so a missing side barely moves the result. The amounts of
    the template's parts are fitted too, so that a long nose is not taken for a large face.
    """
    samples = template.samples(_SPACING)
    gentle = samples.weights / (samples.normals**2).sum(axis=0)
    # The unknowns: a turn (3), a shift (3), a growth, and the change in each part.
    motions = np.vstack([template.motions(samples.points, samples.normals), samples.parts])
    sideways = np.isin(np.arange(len(motions)), [1, 2, 3])[:, None]  # Yaw, roll and x.
    odd_motions = motions * sideways
    holds = np.append(1e-3 / STEP_SIZES**2, np.full(len(samples.parts), _STIFFNESS))
    holds[3:5] = _TIP_PULL

    frame = Frame(np.zeros(3), np.eye(3), np.array(1.0))
    changes, step = np.zeros(len(samples.parts)), np.zeros(len(motions))
    for _ in range(15):
        gaps = _gaps(image, frame, samples.points) - changes @ samples.parts
        seen, odd = np.isfinite(gaps), (gaps - gaps[::-1]) / 2
        paired = np.isfinite(odd)
        odd, even = np.where(paired, odd, 0), np.where(paired, gaps - odd, np.where(seen, gaps, 0))
        # Where only one side is seen the template has a small say in the plane as well.
        even_motions = motions * np.where(sideways, 0.02 * ~paired, 1)
        by_even = even_motions * (gentle * seen * (2 - paired) / (_FROM_TEMPLATE**2 + even**2))
        by_odd = odd_motions * (gentle * paired / (_FROM_MIRROR**2 + odd**2))
        wanted = np.append([0, 0, 0, *_tip(image, frame)[:2], 0, 0], -changes)
        step = 0.2 * step + np.linalg.solve(  # The momentum saves steps.
            by_even @ (motions * ~(sideways & paired)).T + by_odd @ odd_motions.T + np.diag(holds),
            by_even @ even + by_odd @ odd + holds * wanted,
        )
        size = np.abs(step[:7] / STEP_SIZES).max()
        step /= max(1, 2 * size)
        frame, changes = frame.moved(step[:7]), changes + step[7:]
        if size < 3e-3:
            break
    return frame


def _tip(image: DepthImage, frame: Frame) -> FloatArray:
    """The centre of the nose's foremost cap, which noise moves less than it moves the summit."""
    x, y, _ = _CAP
    z = _gaps(image, frame, _CAP)
    hole = np.isnan(z)
    if hole.all():
        raise NoFaceError("no nose was found")
    summit = np.nanmax(z)
    if hole[_CAP_CENTRE].any():  # Scanners often lose the shiny tip: continue its surroundings.
        quadric = np.stack([np.ones_like(x), x, y, x * x, y * y], axis=-1)
        near = z > summit - 4
        z[hole] = np.minimum(quadric[hole] @ np.linalg.lstsq(quadric[near], z[near])[0], summit + 3)
        summit = z.max()
    cap = np.fmax(z - summit + 2, 0)
    return np.array([x @ cap / cap.sum(), y @ cap / cap.sum(), summit])


def _likeness(image: DepthImage, frame: Frame) -> float:
    """The likeness to the template, or 0 for a surface that is mostly not symmetric."""
    samples = template.samples(_SPACING)
    gaps = _gaps(image, frame, samples.points)
    odd = np.abs(gaps - gaps[::-1]) / 2
    if (odd > 2 * _FROM_MIRROR).sum() > np.isfinite(odd).sum() / 2:
        return 0.0
    weights = samples.weights * np.isfinite(gaps)
    return float(template.likeness(samples.points, np.nan_to_num(gaps), weights))
