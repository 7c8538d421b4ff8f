"""``read`` and ``from_masks``: files, folders and arrays to one collection."""

import os
import tempfile
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeAlias

from numpy.typing import ArrayLike

from shapemetric.io.dispatch import adjusted
from shapemetric.io.doubts import Duplicates
from shapemetric.io.folders import Walk
from shapemetric.io.labelling import labelled
from shapemetric.io.merging import Merger
from shapemetric.io.options import Options
from shapemetric.io.problems import merged_notices
from shapemetric.io.spool import Spool
from shapemetric.io.tables.frames import from_frame
from shapemetric.shapes import Shapes
from shapemetric.support.wording import listing

if TYPE_CHECKING:
    import pandas as pd

PathLike: TypeAlias = str | os.PathLike[str]
Paths: TypeAlias = PathLike | Iterable[PathLike]


def read(
    paths: Paths,
    *,
    include: str | None = None,
    on_error: str = "raise",
    encoding: str | None = None,
    dim: int | None = None,
    scale: bool | float | None = None,
    flip_y: bool = False,
    missing: float | bool | None = None,
    curves: str | None = None,
    landmark_order: str | None = None,
    layout: str | None = None,
    coordinates: str | Sequence[str | int] | None = None,
    name_column: str | int | Sequence[str | int] | None = None,
    sheet: str | None = None,
    delimiter: str | None = None,
    decimal: str | None = None,
    objects: bool | None = None,
    foreground: str | None = None,
    smooth: float | str = "auto",
    min_area: float = 0.0,
    exclude_edge: bool = False,
    image_size: Sequence[int] | None = None,
    labels: str | Sequence[str] | None = None,
    label_table: PathLike | None = None,
    label_pattern: str | None = None,
    drop_unlabelled: bool = False,
    drop_incomplete: bool = False,
    n_curves: int | None = None,
    n_points: int | None = None,
    radius: float | None = None,
    smoothing: float | None = None,
    nose_tip: ArrayLike | None = None,
    pose: ArrayLike | None = None,
    partial_curves: bool | None = None,
) -> Shapes:
    """Read a file, a folder or a list of them.

    The formats are TPS, NTS, IDAV, Morphologika, MorphoJ text, StereoMorph, 3D Slicer, Amira,
    MeshLab .pp and .pts files; CSV, TSV and xlsx tables and XY text; silhouettes, label images and
    TIFF stacks; ImageJ ROIs, GeoJSON, COCO, LabelMe, YOLO and Cellpose outlines; .npy, .npz and
    face meshes. Missing points are NaN. A file that can be read in two ways raises a ValueError
    that names the option below that settles it.

    Parameters
    ----------
    paths : path or iterable of paths
        A folder is read in natural order, and its subfolders' names become labels.
    include : str, optional
        Read only those files of a folder whose names match, such as ``"*_mask.png"``.
    on_error : {"raise", "skip"}
        "skip" lists every bad file, with its fault, in one warning, and reads the others.
    encoding : str, optional
        For text that is not in UTF-8, UTF-16 or Windows-1252, such as ``"cp1250"``.
    dim : {2, 3}, optional
        For files that do not say.
    scale : bool or float, optional
        By default an image's pixel size is applied, and TPS scales if every record has one. True
        insists on TPS scales, False leaves pixels, and a number multiplies the coordinates as
        written, in any format.
    flip_y : bool
        Negate y, for coordinates that were measured downwards, such as ImageJ's XY text.
    missing : float or False, optional
        A point with this value in every coordinate is missing. False keeps -1 and 9999 as numbers.
    curves : {"joined", "separate", "appended", "ignored"}, optional
        A TPS or StereoMorph record's curves as one shape, as a shape each, after its landmarks,
        or left out.
    landmark_order : {"names", "rows"}, optional
        Match landmarks by their names, or by their order in each file. By default tables go by
        name, and files of one specimen each are refused if the two ways disagree.
    layout : {"wide", "long", "single"}, optional
        A table's row is a specimen, a point of one of many specimens, or a point of the only one.
    coordinates : list of str or int, optional
        A table's coordinate columns, in the order x, y, [z,] x, y, ...: headers, positions from 0
        or ranges with both ends, such as ``"V1:V24"``.
    name_column : str, int or list of them, optional
        The column, or columns, that name the specimen.
    sheet : str, optional
        The sheet of a workbook.
    delimiter : str, optional
        The character between a table's cells. A space stands for any white space.
    decimal : {".", ","}, optional
        A table's decimal mark.
    objects : bool, optional
        True reads every object of an image and False only the largest. By default a label image
        gives all and a silhouette one.
    foreground : {"light", "dark"}, optional
        The objects' shade. By default the opposite of the border's.
    smooth : "auto", "always" or float
        "auto" removes the pixel staircase from outlines that are traced here, moving no point by
        more than half a pixel. "always" also removes it from outlines that another program
        traced. A number is the sigma of a Gaussian, in pixels, for both; 0 keeps the staircase.
    min_area : float
        Leave out an image's objects with fewer pixels.
    exclude_edge : bool
        Leave out objects that touch the image's edge.
    image_size : (width, height), optional
        In pixels, for YOLO files, whose coordinates are shares of it.
    labels : str or list of str, optional
        The column that holds the labels: of the input, of ``label_table``, or a named group of
        ``label_pattern``. Several columns are crossed, as in "oak_north".
    label_table : path, optional
        A table that is joined on the shapes' names or paths, or on a column that both have. Its
        other columns become metadata.
    label_pattern : str, optional
        A regular expression. Its groups, or its whole match, in a name are the label, and named
        groups become metadata. A pattern with a "/" is sought in the file's path.
    drop_unlabelled : bool
        List and leave out the shapes that get no label, which are otherwise an error.
    drop_incomplete : bool
        List and leave out specimens with missing or miscounted landmarks.
    n_curves, n_points, radius, smoothing, nose_tip, pose, partial_curves : optional
        For face scans: see ``facial_curves``.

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
    given = dict(locals())
    return read_with(given.pop("paths"), Options(**given))


def read_with(
    paths: Paths, options: Options, spool: Spool | None = None, *, among_others: bool = False
) -> Shapes:
    """``read``. With a spool, the coordinates go there and the result holds stand-ins.

    With ``among_others`` a lone file gets the names and columns that it would have in a folder.
    """
    listed = [paths] if isinstance(paths, str | os.PathLike) else paths
    inputs = [Path(path).expanduser() for path in listed]
    one_file = len(inputs) == 1 and not inputs[0].is_dir() and not among_others
    walk, merger, duplicates, shapes = Walk(options), Merger(options), Duplicates(), Shapes([])
    with merged_notices():
        for part, folder in walk.parts(inputs):
            duplicates.add(part.path, part.shapes)
            shapes = part.shapes if spool is None else spool.put_away(part.shapes)
            if len(shapes) and not one_file:
                try:
                    merger.add(part._replace(shapes=shapes), folder)
                except ValueError as error:
                    walk.fail(error)
        walk.report()
        if not len(shapes if one_file else merger):
            raise ValueError(f"found no shapes in {listing(inputs) or 'an empty list of files'}")
        duplicates.report()
        return _finished(shapes if one_file else merger.finish(), options)


@contextmanager
def spooled(paths: Paths, options: Options) -> Iterator[Spool]:
    """``read`` for inputs larger than memory. It holds one file's coordinates at a time."""
    with tempfile.TemporaryFile() as file:
        spool = Spool(file)
        spool.hold(read_with(paths, options, spool))
        yield spool


def from_masks(array: ArrayLike, **options: Any) -> Shapes:
    """The outlines in a mask, a label image or a stack of either, as ``read`` traces them.

    Parameters
    ----------
    array : array (rows, columns) or (pages, rows, columns), or a list of images
        True marks the object of a mask. A label image numbers its objects from 1.
    **options
        Those of ``read`` for images: ``objects``, ``foreground``, ``smooth``, ``min_area``,
        ``exclude_edge``, ``scale`` (the pixel's size) and ``flip_y``.

    Returns
    -------
    Shapes
        Named by their page, from 1, and their number. ``sources`` has their positions.

    Examples
    --------
    >>> import numpy as np
    >>> cells = np.zeros((30, 40), dtype=int)
    >>> cells[2:12, 3:9], cells[15:25, 10:30] = 4, 7
    >>> shapes = from_masks(cells)
    >>> shapes.names, shapes.metadata["area"].tolist()
    (['mask_4', 'mask_7'], [60, 200])
    """
    from shapemetric.io.images.pictures import read_pixels

    chosen = Options(**options)
    with merged_notices():
        shapes = read_pixels("the array", "mask", array, chosen)
    return _finished(adjusted(shapes, chosen), chosen)


def read_frame(frame: "pd.DataFrame", **options: Any) -> Shapes:
    chosen = Options(**options)
    return _finished(adjusted(from_frame(frame, chosen), chosen), chosen)


def _finished(shapes: Shapes, options: Options) -> Shapes:
    return labelled(shapes.drop_incomplete() if options.drop_incomplete else shapes, options)
