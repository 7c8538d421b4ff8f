"""Settling a face's pose, size and nose tip, so that two scans of it agree."""

import numpy as np

from shapemetric._arrays import FloatArray, IntArray
from shapemetric.faces import template
from shapemetric.faces.depth import DepthImage
from shapemetric.faces.frame import STEP_SIZES, Frame
from shapemetric.faces.surface import no_face

_BOX = np.array([[-64.0, -34.0], [64.0, 88.0]])
_PIXEL = 1.5
# How far, in millimetres, a face typically is from the template and from its own mirror image.
_FROM_TEMPLATE, _FROM_MIRROR = 3.0, 1.0
_STIFFNESS = 0.01  # Holds the amount of each of the template's parts near 1.


def settle(vertices: FloatArray, triangles: IntArray, frame: Frame) -> Frame:
    """The frame refined from a rough one, with its origin at the nose tip."""
    for _ in range(2):  # The second view is frontal, so it does not depend on the first guess.
        image = DepthImage.render(frame.local(vertices), triangles, _BOX, _PIXEL).smoothed(1.2)
        view, fit = frame, _fit(image)
        frame = Frame(
            view.place(fit.origin[:, None])[:, 0], view.axes @ fit.axes, view.scale * fit.scale
        )
    _check_likeness(image, fit)
    return Frame(view.place(_tip(image, fit))[:, 0], frame.axes, frame.scale)


def _gaps(image: DepthImage, frame: Frame, points: FloatArray) -> FloatArray:
    x, y, z = frame.place(points)
    return (image.at(x, y) - z) / frame.scale


def _fit(image: DepthImage) -> Frame:
    """Fit the template to a nearly frontal image.

    The gaps at mirrored points are split into their mean and their difference. The difference
    does not depend on the template, and fixes the plane of symmetry. The mean fixes pitch, height
    and size, and one side can stand for it, so a missing side barely moves the result.
    """
    samples = template.samples(3.0)
    points = samples.points
    motions = template.motions(points, samples.normals)
    gentle = samples.weights / (samples.normals**2).sum(axis=0)
    motions = np.vstack([motions, samples.parts])
    sideways = np.isin(np.arange(len(motions)), [1, 2, 3])[:, None]  # Yaw, roll and x.
    prior = np.append(np.zeros(7), np.full(len(samples.parts), _STIFFNESS))
    damping = np.diag(prior + np.append(1e-3 / STEP_SIZES**2, np.zeros(len(samples.parts))))
    frame, state = Frame(np.zeros(3), np.eye(3), np.array(1.0)), np.zeros(len(motions))
    for _ in range(12):
        gaps = _gaps(image, frame, points) - state[7:] @ samples.parts
        seen, odd = np.isfinite(gaps), (gaps - gaps[::-1]) / 2
        paired = np.isfinite(odd)
        odd, even = np.where(paired, odd, 0), np.where(paired, gaps - odd, np.nan_to_num(gaps))
        even_weights = gentle * seen * (2 - paired) * _robust(even, _FROM_TEMPLATE)
        odd_weights = gentle * paired * _robust(odd, _FROM_MIRROR)
        # Where only one side is seen the template has a small say in the plane as well.
        even_motions = motions * np.where(sideways, 0.2 * ~paired, 1)
        odd_motions = motions * sideways
        normal = (even_motions * even_weights) @ even_motions.T + damping
        normal += (odd_motions * odd_weights) @ odd_motions.T
        pull = even_motions @ (even_weights * even) + odd_motions @ (odd_weights * odd)
        step = np.linalg.solve(normal, pull - prior * state)
        size = np.abs(step[:7] / STEP_SIZES).max()
        step /= max(1, 2 * size)
        frame, state = frame.moved(step[:7]), state + step
        if size < 2e-3:
            break
    return frame


def _robust(gaps: FloatArray, typical: float) -> FloatArray:
    return 1 / (typical**2 + gaps**2)


def _check_likeness(image: DepthImage, frame: Frame) -> None:
    samples = template.samples(3.0)
    gaps = _gaps(image, frame, samples.points)
    weights = samples.weights * np.isfinite(gaps)
    if weights.sum() < 0.3:
        raise no_face("too little of the nose, eyes and forehead is there")
    if template.likeness(samples.points, np.nan_to_num(gaps).clip(-15, 15), weights) < 0.65:
        raise no_face("no nose was found; the scan must face roughly +z, with y up")


def _tip(image: DepthImage, frame: Frame) -> FloatArray:
    """(3, 1): the centre of the nose's foremost cap, which noise moves less than its summit."""
    x, y = np.mgrid[-12:12.1:0.75, -12:12.1:0.75].reshape(2, -1)
    z = _gaps(image, frame, np.array([x, y, template.depth(x, y)])) + template.depth(x, y)
    if np.isnan(z).all():
        raise no_face("the nose is missing")
    z = np.where(np.isnan(z), z.reshape(33, 33)[::-1].ravel(), z)
    cap = np.nan_to_num(z - np.nanmax(z) + 2).clip(0)
    centre = [np.average(x, weights=cap), np.average(y, weights=cap), np.nanmax(z)]
    return frame.place(np.array(centre)[:, None])
