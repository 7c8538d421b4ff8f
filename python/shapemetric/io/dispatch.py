"""Which reader takes a file: binary formats go by suffix, and text by what it holds."""

from pathlib import Path

from shapemetric.io.formats import morphologika, npz, nts, slicer, tps
from shapemetric.io.options import Options
from shapemetric.io.problems import NotShapesError, refusal
from shapemetric.io.tables import layouts
from shapemetric.io.text import read_text
from shapemetric.shapes import Shapes

IMAGES = (".png", ".gif", ".jpg", ".jpeg", ".tif", ".tiff", ".bmp", ".pbm", ".pgm", ".ppm", ".webp")
MESHES = (".obj", ".ply", ".stl")
TABLES = (".csv", ".tsv", ".txt", ".dat", ".xy", ".xyz", ".xlsx", ".xlsm")
#: What a folder is searched for.
SUFFIXES = (
    *IMAGES,
    *MESHES,
    *TABLES,
    *(".tps", ".nts", ".dta", ".fcsv", ".json", ".roi", ".zip", ".npy", ".npz"),
)


def read_file(path: Path, options: Options) -> Shapes:
    shapes = _read_binary(path, options)
    if shapes is None:
        shapes = _read_text(path, read_text(path), options)
    if odd := {member.shape[-1] for member in shapes} - {options.dim} if options.dim else None:
        raise refusal(path, f"holds points in {odd.pop()}D, but dim={options.dim} was given")
    return shapes


def _read_binary(path: Path, options: Options) -> Shapes | None:
    # Imported here since each brings in libraries that take a while to load.
    suffix = path.suffix.lower()
    if suffix in IMAGES:
        from shapemetric.io.images.pictures import read_image

        return read_image(path, options)
    if suffix in (".roi", ".zip"):
        from shapemetric.io.formats.imagej import read_roi, read_roi_set

        return (read_roi if suffix == ".roi" else read_roi_set)(path, options)
    if suffix in MESHES:
        return _read_face(path)
    if suffix in (".npy", ".npz"):
        return (npz.read_npy if suffix == ".npy" else npz.read_npz)(path, options)
    if suffix in (".xlsx", ".xlsm"):
        return layouts.read_workbook(path, options)
    return None


def _read_face(path: Path) -> Shapes:
    from shapemetric.faces import facial_curves
    from shapemetric.io.formats.mesh import read_mesh

    vertices, triangles = read_mesh(path)
    try:
        curves = facial_curves(vertices, triangles)
    except ValueError as error:
        raise refusal(path, str(error)) from None
    return Shapes([curves], names=[path.stem], kind="curve_sets")


def _read_text(path: Path, text: str, options: Options) -> Shapes:
    suffix, start = path.suffix.lower(), text[:100_000]
    if not text.strip():
        raise NotShapesError(f"{path}: is empty")
    if suffix == ".json" or (start.lstrip().startswith("{") and '"markups"' in text):
        return slicer.read_markups(path, text, options)
    if suffix == ".tps" or tps.SIGNATURE.search(start):
        return tps.read_tps(path, text, options)
    if suffix == ".fcsv" or slicer.FCSV_SIGNATURE.search(start):
        return slicer.read_fcsv(path, text, options)
    if morphologika.SIGNATURE.search(start):
        return morphologika.read_morphologika(path, text, options)
    if suffix in (".nts", ".dta") or nts.looks_like_nts(start):
        return nts.read_nts(path, text, options)
    return layouts.read_delimited(path, text, options)
