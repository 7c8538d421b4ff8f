"""ImageJ's .roi files and RoiSet archives."""

import zipfile
from pathlib import Path

import numpy as np

from shapemetric.io.columns import bare_name
from shapemetric.io.images.masks import smoothed
from shapemetric.io.options import Options
from shapemetric.io.problems import NotShapesError, check_archive, decoding, log_as_notices, refusal
from shapemetric.shapes import Shapes
from shapemetric.support.arrays import FloatArray
from shapemetric.support.extras import needs_extra

_KINDS = {0: "outlines", 7: "outlines", 8: "outlines", 4: "curves", 5: "curves", 10: "landmarks"}
_WITHOUT_VERTICES = {1: "a rectangle", 2: "an oval", 3: "a straight line", 9: "an angle"}


def read_roi(path: Path, options: Options) -> Shapes:
    points, kind = _vertices(path, path.read_bytes(), options)
    return Shapes([points], names=[path.stem], kind=kind)


def read_roi_set(path: Path, options: Options) -> Shapes:
    with decoding(path, "a RoiSet"), zipfile.ZipFile(path) as archive:
        entries = [
            entry
            for entry in archive.infolist()
            if entry.filename.lower().endswith(".roi")
            and not bare_name(entry.filename).startswith("._")
        ]
        if entries:
            check_archive(path, archive)
        contents = [(entry.filename, archive.read(entry)) for entry in entries]
    if not contents:
        raise NotShapesError(f"{path}: holds no .roi files; unpack it and read the folder")
    rois = [_vertices(f"{path}, entry {name}", data, options) for name, data in contents]
    kinds = {kind for _, kind in rois}
    return Shapes(
        [points for points, _ in rois],
        names=[bare_name(name) for name, _ in contents],
        kind=kinds.pop() if len(kinds) == 1 else None,
    )


def _vertices(source: object, data: bytes, options: Options) -> tuple[FloatArray, str]:
    with needs_extra("imagej", "reading ImageJ ROIs"):
        from roifile import ImagejRoi

    with decoding(source, "an ImageJ ROI"), log_as_notices(source, "roifile"):
        roi = ImagejRoi.frombytes(data)
        code = int(roi.roitype)
        if roi.composite or code not in _KINDS:
            what = (
                "a composite" if roi.composite else _WITHOUT_VERTICES.get(code, f"of type {code}")
            )
            raise refusal(source, f"the ROI is {what}, which has no plain list of vertices")
        points = np.array(roi.coordinates(), dtype=np.float64).reshape(-1, 2) * [1, -1]
    if not len(points) or not np.isfinite(points).all():
        raise refusal(source, "the ROI's vertices are absent or damaged")
    kind = _KINDS[code]
    return smoothed(points, options.smooth) if kind == "outlines" else points, kind
