"""Which reader takes a file: binary formats go by suffix, and text by what it holds."""

import json
from enum import Enum, auto
from pathlib import Path
from typing import NamedTuple

import numpy as np

from shapemetric.io.disorder import in_order
from shapemetric.io.formats import (
    amira,
    cellpose,
    coco,
    foreign,
    geojson,
    imagej,
    labelme,
    meshlab,
    morphologika,
    npz,
    nts,
    pts,
    slicer,
    stereomorph,
    tps,
    yolo,
)
from shapemetric.io.options import Options
from shapemetric.io.placing import stretch
from shapemetric.io.problems import NotShapesError, decoding, refusal
from shapemetric.io.staircases import without_staircases
from shapemetric.io.suffixes import DRAWINGS, IMAGES, MESHES, WORKBOOKS
from shapemetric.io.tables import layouts
from shapemetric.io.tables.cells import Table
from shapemetric.io.text import read_text
from shapemetric.migrations import upgrade_reading
from shapemetric.shapes import Shapes
from shapemetric.shapes.unit_mixes import in_one_unit
from shapemetric.support.extras import needs_extra

_JSON_FORMATS = (slicer, geojson, coco, labelme)


class Form(Enum):
    """As much of a file's format as the reading of its folder depends on."""

    MASK = auto()
    PHOTOGRAPH = auto()
    ARRAY = auto()
    #: A table with a row per specimen, or else one with a row per point.
    WIDE_TABLE = auto()
    LONG_TABLE = auto()
    OTHER = auto()


class Part(NamedTuple):
    path: Path
    shapes: Shapes
    form: Form
    #: Whether it has points that are either landmarks or an outline out of order.
    is_jumbled: bool = False


def read_file(path: Path, options: Options) -> Part:
    shapes, form = _read_any(path, options)
    if odd := {member.shape[-1] for member in shapes} - {options.dim} if options.dim else None:
        raise refusal(path, f"holds points in {odd.pop()}D, but dim={options.dim} was given")
    is_jumbled = False
    # A file that ``write`` made knows how its shapes were read, and where from.
    if form not in (Form.MASK, Form.PHOTOGRAPH):
        is_ours = shapes.reading or (form is Form.ARRAY and shapes.kind)
        if not is_ours and options.landmark_order != "rows":
            shapes, is_jumbled = in_order(path, shapes)
        keeps_grid = options.as_written or shapes.reading.get("smooth") == 0
        if options.smooth != "auto" or not keeps_grid:
            shapes = without_staircases(path, shapes, options)
    shapes.sources = {"source": np.full(len(shapes), path.as_posix(), object)} | shapes.sources
    return Part(path, apply_common_options(shapes, options), form, is_jumbled)


def apply_common_options(shapes: Shapes, options: Options) -> Shapes:
    """Apply the options that hold for every format, and record them."""
    before = shapes.reading  # How the shapes of an .npz file were first read.
    # A model's options are not applied a second time to queries that have had them.
    done = {name for name in options.inherited if before.get(name)}
    factor = None if "scale" in done else options.factor
    flip = options.flip_y and "flip_y" not in done
    if (flip or factor) and len(shapes):
        axes = [factor or 1.0] * shapes[0].shape[-1]
        stretch(shapes, [-size if flip and axis == 1 else size for axis, size in enumerate(axes)])
    if factor not in (None, 1):
        shapes.unit = None
        if "scale_applied" in shapes.metadata:
            shapes.metadata["scale"] = np.full(len(shapes), factor)
            shapes.metadata["scale_applied"] = np.full(len(shapes), True)
    if options.landmark_order == "rows":
        shapes.point_names = None

    settled = {name: value for name, value in before.items() if value is not None}
    shapes.reading = options.recorded | settled | {"flip_y": flip != bool(before.get("flip_y"))}
    if options.rings is False:
        shapes.rings, shapes.reading["rings"] = [()] * len(shapes), False
    if factor:
        shapes.reading["scale"] = factor * (before.get("scale") or 1)
    return shapes


def _read_any(path: Path, options: Options) -> tuple[Shapes, Form]:
    # The images' modules are imported here, since SciPy and Pillow take a while to load.
    suffix = path.suffix.lower()
    if suffix in IMAGES:
        from shapemetric.io.images.pictures import read_image

        shapes, is_photograph = read_image(path, options)
        return shapes, Form.PHOTOGRAPH if is_photograph else Form.MASK
    if suffix in DRAWINGS:
        with needs_extra("svg", "reading SVG"):
            import svgelements  # noqa: F401
        from shapemetric.io.drawings.svg import read_svg

        return read_svg(path, options), Form.MASK
    if suffix in (".roi", ".zip"):
        read_rois = imagej.read_roi if suffix == ".roi" else imagej.read_roi_set
        return read_rois(path, options), Form.OTHER
    if suffix in MESHES:
        from shapemetric.io.formats.mesh import read_face

        return read_face(path, options), Form.OTHER
    if suffix == ".npy":
        return npz.read_npy(path, options), Form.ARRAY
    if suffix == ".npz":
        shapes = npz.read_npz(path, options)
        shapes.reading = upgrade_reading(shapes.reading)
        return shapes, Form.ARRAY
    foreign.refuse_by_suffix(path)
    if suffix == ".am":
        amira.refuse_binary(path)
    if suffix in WORKBOOKS:
        found: Shapes | Table = layouts.workbook_table(path, options)
    else:
        found = _read_text(path, read_text(path, options.encoding), options)
    if isinstance(found, Shapes):
        return found, Form.OTHER
    form = Form.WIDE_TABLE if len(found.points) > 1 else Form.LONG_TABLE
    return in_one_unit(Shapes(**layouts.parse_table(found, path.stem, options))), form


def _read_text(path: Path, text: str, options: Options) -> Shapes | Table:
    suffix, start = path.suffix.lower(), text[:100_000].lstrip()
    if not text.strip():
        raise NotShapesError(f"{path}: is empty")
    if suffix in (".json", ".geojson") or (start[:1] in "{[" and '":' in start[:1000]):
        return _read_json(path, text, options)
    if layouts.has_own_header(start):
        return layouts.delimited_table(path, text, options)
    if suffix == ".tps" or tps.SIGNATURE.search(start):
        return tps.read_tps(path, text, options)
    if suffix == ".fcsv" or slicer.FCSV_SIGNATURE.search(start):
        return slicer.read_fcsv(path, text, options)
    if morphologika.SIGNATURE.search(start):
        return morphologika.read_morphologika(path, text, options)
    for signature, read in (
        (stereomorph.SIGNATURE, stereomorph.read_stereomorph),
        (amira.SIGNATURE, amira.read_amira),
        (meshlab.SIGNATURE, meshlab.read_picked_points),
        (pts.SIGNATURE, pts.read_pts),
    ):
        if signature.match(start):
            return read(path, text, options)
    if suffix in (".nts", ".dta") or nts.looks_like_nts(start):
        return nts.read_nts(path, text, options)
    if not (options.layout or options.coordinate_columns):  # which say that it is a table
        if slicer.TABLE_SIGNATURE.match(start):
            return slicer.read_point_table(path, text, options)
        if cellpose.looks_like_cellpose(path, start):
            return cellpose.read_cellpose(path, text, options)
        if yolo.looks_like_yolo(start):
            return yolo.read_yolo(path, text, options)
        foreign.refuse_by_content(path, start)
    return layouts.delimited_table(path, text, options)


def _read_json(path: Path, text: str, options: Options) -> Shapes:
    with decoding(path, "JSON"):
        try:
            document = json.loads(text)
        except json.JSONDecodeError as error:
            if not any(module.KEY in text for module in _JSON_FORMATS):
                raise NotShapesError(f"{path}, line {error.lineno}: is not JSON") from None
            raise refusal(path, f"is not valid JSON: {error.msg}", error.lineno) from None
    for module in _JSON_FORMATS:
        if module.is_document(document):
            with decoding(path, module.TITLE):
                shapes: Shapes = module.read_document(path, document, options)
            return shapes
    raise NotShapesError(f"{path}: is JSON, but not 3D Slicer markups, GeoJSON, COCO or LabelMe")
