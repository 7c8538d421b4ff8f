"""The files that a command names: checking them before the work, and writing its pictures."""

import argparse
import glob
import os
import tempfile
import warnings
from collections.abc import Iterable, Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

from shapemetric.cli.inputs import options_from
from shapemetric.cli.output import is_standard_output
from shapemetric.support.atomic import atomic_path

# The arguments, of any command, that name files.
_SHAPES = ("inputs", "queries", "against")
_LANDMARK_TABLES = ("links", "sliders", "surface_sliders", "pairs")
_READ = (*_SHAPES, "index", "model", "label_table", "tree", *_LANDMARK_TABLES)
_WRITTEN = ("output", "plot")

_PICTURES = (".png", ".svg", ".pdf", ".jpg", ".jpeg")
_TABLES = (".csv", ".tsv", ".txt")
_COORDINATES = (".tps", ".csv", ".tsv", ".npz", ".geojson")
#: What each command's -o may end in, unless the command sets ``writes``. The others write tables.
_WRITES: dict[str, tuple[str, ...]] = {
    **dict.fromkeys(("index", "learn", "add", "remove"), ()),
    **dict.fromkeys(("convert", "align"), _COORDINATES),
    "distances": (".csv", ".npy", ".tsv", ".txt"),
    "measure": (*_TABLES, ".geojson"),
    "report": (".html", ".htm"),
}
#: The suffixes that promise a format. Any other is the user's own business.
_FORMATS = {
    *(*_PICTURES, *_TABLES, *_COORDINATES, ".tif", ".tiff", ".gif", ".html", ".htm", ".xml"),
    *(".xlsx", ".xls", ".xlsm", ".ods", ".docx", ".json", ".parquet", ".feather", ".h5", ".mat"),
    *(".npy", ".nts", ".fcsv", ".rds", ".rdata", ".zip", ".gz", ".bz2", ".xz"),
}


def expand_wildcards(arguments: argparse.Namespace) -> None:
    """Do what Windows's shells leave to each program."""
    for name in _SHAPES:
        if isinstance(given := vars(arguments).get(name), list):
            setattr(arguments, name, [path for one in given for path in _matches(str(one))])


def _matches(pattern: str) -> list[str]:
    if os.path.lexists(pattern) or not ("*" in pattern or "?" in pattern):
        return [pattern]
    from shapemetric.io.columns import natural_key

    if not (found := glob.glob(pattern.replace("[", "[[]"), recursive=True)):
        raise ValueError(f"no file matches {pattern}")
    return sorted(found, key=natural_key)


def check_outputs(arguments: argparse.Namespace) -> None:
    """Refuse an output that cannot be written, that is an input, or whose suffix would mislead."""
    inputs = [path for path in _paths(arguments, _READ) if path.exists()]
    for path in _paths(arguments, _WRITTEN):
        if is_standard_output(path):
            continue
        if path.is_dir():
            raise ValueError(f"{path} is a folder; name a file to write")
        if not path.parent.is_dir():
            raise ValueError(f"{path}: there is no folder {path.parent}")
        if path.is_file() and any(map(path.samefile, inputs)):
            raise ValueError(f"{path} is also an input; write to another file")
        for folder in _paths(arguments, _SHAPES):
            if folder.is_dir() and _lies_in(path, folder):
                _check_within_input(path, folder, arguments)
        _check_writable(path)
    for path in _paths(arguments, ["output"]):
        _check_suffix(path, arguments)


def _lies_in(path: Path, folder: Path) -> bool:
    """Directly, or through a link at either end."""
    places = (Path(os.path.abspath(path)), path.resolve())
    return any(parent.exists() and folder.samefile(parent) for p in places for parent in p.parents)


def _check_within_input(path: Path, folder: Path, arguments: argparse.Namespace) -> None:
    """An earlier result in an input folder may be replaced, but not a file of shapes."""
    from shapemetric.io.dispatch import SUFFIXES, read_file
    from shapemetric.io.folders import is_included
    from shapemetric.io.problems import NotShapesError

    options = replace(options_from(arguments), smooth=0)
    searched = options.include or path.suffix.lower() in SUFFIXES
    if not (searched and is_included(path, options.include)):
        return
    if not path.is_file():
        if _WRITES.get(arguments.command) == _COORDINATES:
            message = f"{path} lies in the input {folder}, whose shapes will be read twice from now"
            warnings.warn(f"{message} on; move it elsewhere", stacklevel=2)
        return
    try:
        with warnings.catch_warnings(action="ignore"):
            read_file(path, options)
    except NotShapesError:
        return
    except ValueError:
        pass  # a damaged input is still the user's data
    raise ValueError(f"{path} is also an input, as part of {folder}; write to another file")


def _check_writable(path: Path) -> None:
    if path.exists() and not os.access(path, os.W_OK):
        raise ValueError(f"{path} is read-only")
    if path.is_file() or not path.exists():  # it will be written beside its place, then moved
        try:
            tempfile.TemporaryFile(dir=path.resolve().parent).close()
        except OSError as error:
            raise ValueError(f"{path} cannot be written: {error.strerror}") from None


def _check_suffix(path: Path, arguments: argparse.Namespace) -> None:
    allowed = vars(arguments).get("writes", _WRITES.get(arguments.command, _TABLES))
    if path.suffix.lower() in _FORMATS and path.suffix.lower() not in allowed:
        formats = " or ".join(allowed) or "a file of shapemetric's own, such as NAME.shapemetric"
        raise ValueError(f"{path}: the result is written as {formats}, not {path.suffix}")


def _paths(arguments: argparse.Namespace, names: Iterable[str]) -> Iterator[Path]:
    for value in filter(None, map(vars(arguments).get, names)):
        yield from (Path(one).expanduser() for one in (value if type(value) is list else [value]))


def check_picture(path: Path) -> None:
    if path.suffix.lower() not in _PICTURES:
        raise ValueError(f"{path}: a picture's name must end in {', '.join(_PICTURES)}")


def save_picture(ax: Any, path: Path) -> None:
    """Write the figure of ``ax``, atomically, and close it."""
    from matplotlib import pyplot

    with atomic_path(path) as temporary:
        ax.figure.savefig(temporary, dpi=150)
    pyplot.close(ax.figure)
