"""Choosing the face's frame, from more than one view if the first leaves doubt."""

import numpy as np
from scipy.spatial.transform import Rotation

from shapemetric.faces.detection import detect
from shapemetric.faces.frame import Frame
from shapemetric.faces.pose import settle
from shapemetric.faces.surface import NoFaceError
from shapemetric.support.arrays import FloatArray, IntArray

_SURE, _POSSIBLE = 0.85, 0.74  # Likenesses to the template.
# A turned nose can hide against the cheek, or stand at the rim of a scan that lacks a side.
_TILTS = [(0, 0, 0), (20, 25, 0), (-20, -25, 0), (20, -25, 0), (-20, 25, 0)]
_UPSIDE_DOWN = (0, 0, 180)


def locate(vertices: FloatArray, triangles: IntArray, tip: FloatArray | None) -> Frame:
    """The face's frame, with its origin at the nose tip. ``tip`` says where to look, if given."""

    def seen_from(degrees: tuple[int, int, int]) -> tuple[Frame, float]:
        turn = Rotation.from_rotvec(degrees, degrees=True).as_matrix()
        view = Frame(np.zeros(3), turn, np.array(1.0))
        try:
            rough = detect(view.local(vertices), triangles, None if tip is None else tip @ turn)
            frame, likeness = settle(vertices, triangles, view.then(rough))
        except NoFaceError:
            return view, 0.0
        within_reach = np.diag(turn.T @ frame.axes)[1:].min() > 0.4
        return frame, likeness if within_reach else 0.0

    frame, likeness = seen_from(_TILTS[0])
    for tilt in _TILTS[1:]:
        if likeness >= _SURE:
            return frame
        other, other_likeness = seen_from(tilt)
        agree = min(likeness, other_likeness) >= _POSSIBLE and (
            np.linalg.norm(frame.local(other.origin)) < 2
        )
        if other_likeness > likeness:
            frame, likeness = other, other_likeness
        if agree:
            break

    advice = "the scan must show the nose and eyes, and face roughly +z with y up"
    if seen_from(_UPSIDE_DOWN)[1] > max(likeness + 0.08, _SURE):
        raise NoFaceError(f"it seems to be upside down; {advice}")
    if likeness < _POSSIBLE:
        raise NoFaceError(f"no nose was found; {advice}")
    return frame
