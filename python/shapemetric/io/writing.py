"""``write``: a collection to one file."""

from pathlib import Path

import numpy as np

from shapemetric.io.formats.geojson import write_geojson
from shapemetric.io.formats.npz import write_npz
from shapemetric.io.formats.tps_writer import write_tps
from shapemetric.io.tables.exporting import check_plain, note_lost_rings, write_table
from shapemetric.shapes import Shapes
from shapemetric.support.arrays import Collection, describe
from shapemetric.support.atomic import atomic_path
from shapemetric.support.files import FilePath

_DELIMITERS = {".csv": ",", ".tsv": "\t"}


def write(path: FilePath, shapes: Collection, *, layout: str | None = None) -> None:
    """Write shapes as .tps, .csv, .tsv, .npz or .geojson.

    Their names, labels, metadata, landmark names, links and unit go with them, and ``read`` gives
    the same numbers back. GeoJSON holds them where they lie in their image, in pixels, for QuPath.
    Only .npz and GeoJSON hold holes and further parts. A failure leaves an existing file as
    it was.

    Parameters
    ----------
    path : path
        Its suffix chooses the format.
    shapes : Shapes, array (n, points, dim) or sequence of arrays
        Plain arrays are named by their places, from 0.
    layout : {"wide", "long"}, optional
        A table's row is a shape, or a point. By default wide if the point counts are equal.

    Examples
    --------
    >>> import pathlib, tempfile
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     path = pathlib.Path(folder, "triangle.csv")
    ...     write(path, Shapes([[[0, 0], [1, 0], [0, 2]]], names=["a"]))
    ...     print(path.read_text(), end="")
    name,x1,y1,x2,y2,x3,y3
    a,0.0,0.0,1.0,0.0,0.0,2.0
    """
    path = Path(path).expanduser()
    suffix = check_suffix(path, layout)
    shapes = Shapes(shapes)
    if not len(shapes):
        raise ValueError(f"{path}: there are no shapes to write")
    first = shapes[0]
    for i, member in enumerate(shapes):
        if np.isinf(member).any():
            raise ValueError(f"{describe(i, shapes.names[i])} has an infinite coordinate")
        if (member.ndim, member.shape[-1]) != (first.ndim, first.shape[-1]):
            raise ValueError(
                f"{describe(i, shapes.names[i])} is {member.shape} and the first is {first.shape}; "
                "one file holds one dimension"
            )
    with atomic_path(path) as temporary:
        if suffix == ".npz":
            write_npz(temporary, shapes)
        elif suffix == ".geojson":
            check_plain(shapes, "GeoJSON")
            write_geojson(temporary, shapes, path)
        elif suffix == ".tps":
            check_plain(shapes, "a TPS file")
            note_lost_rings(shapes, "a TPS file")
            write_tps(temporary, shapes)
        else:
            with temporary.open("w", encoding="utf-8", newline="") as file:
                write_table(file, shapes, layout, _DELIMITERS[suffix])


def check_suffix(path: Path, layout: str | None) -> str:
    suffix = path.suffix.lower()
    if suffix not in (".tps", ".npz", ".geojson", *_DELIMITERS):
        raise ValueError(f"{path}: the name must end in .tps, .csv, .tsv, .npz or .geojson")
    if layout is not None and suffix not in _DELIMITERS:
        raise ValueError(f"{path}: a layout applies only to .csv and .tsv")
    return suffix
