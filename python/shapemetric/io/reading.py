"""``read`` and ``from_masks``: files, folders and arrays to one collection."""

import inspect
import os
import textwrap
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any, ParamSpec, Protocol, TypeAlias

import numpy as np
from numpy.typing import ArrayLike

from shapemetric.io.digitised_curves import curve_links
from shapemetric.io.disorder import disorder_error, unlike_landmarks
from shapemetric.io.dispatch import apply_common_options
from shapemetric.io.duplicates import Duplicates
from shapemetric.io.folders import Walk
from shapemetric.io.labelling import add_labels
from shapemetric.io.merging import Merger
from shapemetric.io.options import OPTIONS, Options
from shapemetric.io.problems import merged_notices
from shapemetric.io.spool import Spool
from shapemetric.shapes import Shapes
from shapemetric.shapes.unit_mixes import size_conflict, with_named_unit
from shapemetric.support.files import FilePath
from shapemetric.support.notices import notify
from shapemetric.support.wording import listing

Paths: TypeAlias = FilePath | Iterable[FilePath]
_Keywords = ParamSpec("_Keywords")


class _Reader(Protocol[_Keywords]):
    def __call__(self, paths: Paths, *_: _Keywords.args, **options: _Keywords.kwargs) -> Shapes: ...


def _with_keywords_of(
    table: Callable[_Keywords, Options],
) -> Callable[[Callable[..., Shapes]], _Reader[_Keywords]]:
    """Spell out a function's ``**options`` for type checkers, in its signature and in its help."""

    def decorate(function: Any) -> Any:
        own = inspect.signature(function)
        keywords = inspect.signature(table).parameters.values()
        function.__signature__ = own.replace(parameters=[own.parameters["paths"], *keywords])
        entries = "\n".join(
            f"{name}\n{textwrap.indent(textwrap.fill(option.help, 88), '    ')}"
            for name, option in OPTIONS.items()
        )
        function.__doc__ = inspect.cleandoc(function.__doc__ or "").replace("**options", entries)
        return function

    return decorate


@_with_keywords_of(Options)
def read(paths: Paths, **options: Any) -> Shapes:
    """Read a file, a folder or a list of them.

    The formats are TPS, NTS, IDAV, Morphologika, MorphoJ text, StereoMorph, 3D Slicer, Amira,
    MeshLab .pp and .pts files; CSV, TSV and xlsx tables and XY text; silhouettes, label images and
    TIFF stacks; SVG; ImageJ ROIs, GeoJSON, COCO, LabelMe, YOLO and Cellpose outlines; .npy, .npz
    and face meshes. Missing points are NaN. A file that can be read in two ways raises a ValueError
    that names the option below that settles it.

    Parameters
    ----------
    paths : path or iterable of paths
        A folder is read in natural order, and its subfolders' names become labels.
    **options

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
    return read_with(paths, Options(**options))


def read_with(
    paths: Paths, options: Options, spool: Spool | None = None, *, among_others: bool = False
) -> Shapes:
    """``read``. With a spool, the result's coordinates lie in its file.

    With ``among_others`` a lone file gets the names and columns that it would have in a folder.
    """
    listed = [paths] if isinstance(paths, str | os.PathLike) else paths
    inputs = [Path(path).expanduser() for path in listed]
    one_file = len(inputs) == 1 and not inputs[0].is_dir() and not among_others
    walk, merger, duplicates, shapes = Walk(options), Merger(options), Duplicates(), Shapes([])
    has_jumbled = False
    with merged_notices():
        for part, folder in walk.parts(inputs):
            has_jumbled |= part.is_jumbled
            duplicates.add(part.path, part.shapes)
            shapes = part.shapes if spool is None else spool.put_away(part.shapes)
            if len(shapes) and not one_file:
                try:
                    merger.add(part._replace(shapes=shapes), folder)
                except ValueError as error:
                    walk.fail(error)
        if not one_file:
            shapes = merger.finish() if len(merger) else Shapes([])
        if has_jumbled and len(shapes) and shapes.kind != "landmarks":
            shapes = _without_jumbled(shapes, walk)
        walk.report()
        if not len(shapes):
            raise ValueError(f"found no shapes in {listing(inputs) or 'an empty list of files'}")
        duplicates.report()
        return _finish(shapes, options)


def _without_jumbled(shapes: Shapes, walk: Walk) -> Shapes:
    if rows := unlike_landmarks(shapes):
        walk.fail(disorder_error(shapes.sources["source"][rows[0]], shapes, rows))
        return shapes[np.delete(np.arange(len(shapes)), rows)]
    shapes.kind = shapes.kind or "landmarks"
    return shapes


def from_masks(array: ArrayLike, **options: Any) -> Shapes:
    """The outlines in a mask, a label image or a stack of either, as ``read`` traces them.

    Parameters
    ----------
    array : array (rows, columns) or (pages, rows, columns), or a list of images
        True marks the object of a mask. A label image numbers its objects from 1.
    **options
        Those of ``read`` for images: ``objects``, ``rings``, ``foreground``, ``smooth``,
        ``min_area``, ``exclude_edge``, ``stack``, ``scale`` (the pixel's size) and ``flip_y``.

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
    return _finish(apply_common_options(shapes, chosen), chosen)


def _finish(shapes: Shapes, options: Options) -> Shapes:
    if options.curves == "appended" and shapes.links is None:
        shapes.links = curve_links(shapes)
    shapes = add_labels(shapes.drop_incomplete() if options.drop_incomplete else shapes, options)
    if options.scale is False:
        shapes = with_named_unit(shapes)
    if conflict := size_conflict(shapes):
        notify(f"the shapes compare in form but not in size, since {conflict}")
    return shapes
