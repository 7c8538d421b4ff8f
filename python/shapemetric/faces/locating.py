"""Choosing the face's frame, from more than one view if the first leaves doubt."""

import numpy as np
from scipy.spatial.transform import Rotation

from shapemetric._arrays import FloatArray, IntArray
from shapemetric.faces.detection import detect
from shapemetric.faces.frame import Frame
from shapemetric.faces.pose import settle
from shapemetric.faces.surface import NoFaceError

_SURE, _POSSIBLE = 0.8, 0.7  # Likenesses to the template.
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
            return settle(vertices, triangles, view.then(rough))
        except NoFaceError:
            return view, 0.0

    found = []
    for tilt in _TILTS:
        frame, likeness = seen_from(tilt)
        if min(frame.axes[1, 1], frame.axes[2, 2]) < 0.4:
            likeness = 0.0
        if likeness >= _SURE:
            return frame
        found.append((frame, likeness))

    frame, likeness = max(found, key=lambda pair: pair[1])
    advice = "the scan must show the nose and eyes, and face roughly +z with y up"
    if seen_from(_UPSIDE_DOWN)[1] > max(likeness + 0.1, _SURE):
        raise NoFaceError(f"it seems to be upside down; {advice}")
    if likeness < _POSSIBLE:
        raise NoFaceError(f"no nose was found; {advice}")
    return frame
