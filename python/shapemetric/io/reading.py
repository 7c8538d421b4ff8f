"""``read``: files and folders to one collection."""

import math
import os
from collections.abc import Iterable, Sequence
from numbers import Real
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeAlias

import numpy as np

from shapemetric.io.folders import read_paths
from shapemetric.io.options import Options
from shapemetric.io.tables.frames import from_frame
from shapemetric.io.tables.joining import labelled
from shapemetric.shapes import Shapes
from shapemetric.support.arrays import as_flag

if TYPE_CHECKING:
    import pandas as pd

PathLike: TypeAlias = str | os.PathLike[str]


def read(
    paths: PathLike | Iterable[PathLike],
    *,
    include: str | None = None,
    dim: int | None = None,
    scale: bool | float | None = None,
    flip_y: bool = False,
    missing: float | bool | None = None,
    curves: str | None = None,
    layout: str | None = None,
    name_column: str | Sequence[str] | None = None,
    sheet: str | None = None,
    decimal: str | None = None,
    objects: bool | None = None,
    foreground: str | None = None,
    smooth: float = 0.0,
    min_area: float = 0.0,
    exclude_edge: bool = False,
    labels: str | None = None,
    label_table: PathLike | None = None,
    label_pattern: str | None = None,
    drop_unlabelled: bool = False,
    drop_incomplete: bool = False,
) -> Shapes:
    """Read a file, a folder or a list of them.

    The formats are TPS, NTS, IDAV .dta, Morphologika, MorphoJ text, 3D Slicer .fcsv and .mrk.json,
    CSV, TSV and xlsx tables, XY text, ImageJ ROIs, silhouettes, label images, TIFF stacks, .npy,
    .npz and face meshes. Missing points are NaN. A file that can be read in two ways raises a
    ValueError that names the option below that settles it.

    Parameters
    ----------
    paths : path or iterable of paths
        A folder is read in natural order, and its subfolders' names become labels.
    include : str, optional
        Read only those files of a folder whose names match, such as ``"*_mask.png"``.
    dim : {2, 3}, optional
        For files that do not say.
    scale : bool or float, optional
        By default TPS scales are applied if every record has one. True insists on them, False
        leaves pixels, and a number multiplies the coordinates as written, in any format.
    flip_y : bool
        Negate y, for coordinates that were measured downwards, such as ImageJ's XY text.
    missing : float or False, optional
        A point with this value in every coordinate is missing. False keeps -1 and 9999 as numbers.
    curves : {"joined", "separate", "appended"}, optional
        A TPS record's curves as one shape, as a shape each, or after its landmarks.
    layout : {"wide", "long", "single"}, optional
        A table's row is a specimen, a point of one of many specimens, or a point of the only one.
    name_column : str or list of str, optional
        The column, or columns, that name the specimen.
    sheet : str, optional
        The sheet of a workbook.
    decimal : {".", ","}, optional
        A table's decimal mark.
    objects : bool, optional
        True reads every object of an image and False only the largest. By default a label image
        gives all and a silhouette one.
    foreground : {"light", "dark"}, optional
        The objects' shade. By default the opposite of the border's.
    smooth : float
        The width in pixels (a Gaussian's sigma) over which traced outlines are smoothed.
    min_area : float
        Leave out an image's objects with fewer pixels.
    exclude_edge : bool
        Leave out objects that touch the image's edge.
    labels : str, optional
        The column that holds the labels, in the input or in ``label_table``.
    label_table : path, optional
        A table that is joined on the shapes' names. Its other columns become metadata.
    label_pattern : str, optional
        A regular expression. Its groups, or its whole match, in a name are the label.
    drop_unlabelled : bool
        List and leave out the shapes that get no label, which are otherwise an error.
    drop_incomplete : bool
        List and leave out specimens with missing or miscounted landmarks.

    Examples
    --------
    >>> import pathlib, tempfile
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     path = pathlib.Path(folder, "wings.csv")
    ...     _ = path.write_text("ID;Sex;X1;Y1;X2;Y2;X3;Y3\\n02513;f;0;0;1,5;0;0;2,5\\n")
    ...     shapes = read(path, labels="sex")
    >>> shapes.names, shapes.labels.tolist(), shapes[0].tolist()
    (['02513'], ['f'], [[0.0, 0.0], [1.5, 0.0], [0.0, 2.5]])
    """
    factor = 1.0
    if scale is not None and not isinstance(scale, bool | np.bool_):
        if not isinstance(scale, Real) or not 0 < scale < math.inf:
            raise ValueError(f"scale must be True, False or a positive number, not {scale!r}")
        factor, scale = float(scale), False
    options = Options(
        dim=dim,
        scale=None if scale is None else bool(scale),
        missing=missing,
        curves=curves,
        layout=layout,
        name_column=name_column,
        labels=labels,
        sheet=sheet,
        decimal=decimal,
        objects=objects,
        foreground=foreground,
        smooth=smooth,
        min_area=min_area,
        exclude_edge=exclude_edge,
    )
    table = None if label_table is None else Path(label_table)
    listed = [paths] if isinstance(paths, str | os.PathLike) else paths
    shapes = read_paths([Path(path).expanduser() for path in listed], options, include, table)
    if as_flag(flip_y, "flip_y") or factor != 1:
        axes = np.full(shapes[0].shape[-1], factor)
        axes[1:2] *= -1 if flip_y else 1
        for member in shapes:
            member *= axes
    if factor != 1 and "scale_applied" in shapes.metadata:
        shapes.metadata["scale"] = np.full(len(shapes), factor)
        shapes.metadata["scale_applied"] = np.full(len(shapes), True)
    if as_flag(drop_incomplete, "drop_incomplete"):
        shapes = shapes.drop_incomplete()
    return labelled(
        shapes, labels, table, label_pattern, as_flag(drop_unlabelled, "drop_unlabelled")
    )


def read_frame(frame: "pd.DataFrame", **options: Any) -> Shapes:
    chosen = Options(**options)
    return labelled(from_frame(frame, chosen), chosen.labels, None, None, drop=False)
