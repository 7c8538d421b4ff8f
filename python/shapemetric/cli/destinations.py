"""The files that a command names, checked before the work starts."""

import argparse
import glob
import os
import secrets
import warnings
from collections.abc import Iterable, Iterator
from dataclasses import replace
from pathlib import Path

from shapemetric.cli.inputs import options_from
from shapemetric.cli.output import is_standard_output
from shapemetric.support.atomic import check_replaceable
from shapemetric.support.notices import ShapeWarning, notify
from shapemetric.support.wording import natural_key

# The arguments, of any command, that name files of shapes and files to write.
_SHAPES = ("inputs", "queries", "against")
_WRITTEN = ("output", "save_reference", "plot")

_PICTURES = (".png", ".svg", ".pdf", ".jpg", ".jpeg")
#: What -o may end in, unless the command sets the default ``writes``.
TABLES = (".csv", ".tsv", ".txt")
SHAPE_FORMATS = (".tps", ".csv", ".tsv", ".npz", ".geojson")
#: The suffixes that promise a format. Any other is the user's own business.
_FORMATS = {
    *(*_PICTURES, *TABLES, *SHAPE_FORMATS, ".tif", ".tiff", ".gif", ".html", ".htm", ".xml"),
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
    if not (found := glob.glob(pattern.replace("[", "[[]"), recursive=True)):
        raise ValueError(f"no file matches {pattern}")
    return sorted(found, key=natural_key)


def check_outputs(arguments: argparse.Namespace) -> None:
    """Refuse an output that cannot be written, that is an input, or whose suffix would mislead."""
    named = {name for name, value in vars(arguments).items() if isinstance(value, Path)}
    read = _paths(arguments, {*named, *_SHAPES, "tree", "label_table"}.difference(_WRITTEN))
    inputs = [path for path in read if os.path.exists(path)]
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
    from shapemetric.io.dispatch import read_file
    from shapemetric.io.folders import is_included
    from shapemetric.io.problems import NotShapesError
    from shapemetric.io.suffixes import SUFFIXES

    options = replace(options_from(arguments), smooth=0)
    searched = options.include or path.suffix.lower() in SUFFIXES
    if not (searched and is_included(path, options.include)):
        return
    if not path.is_file():
        if "writes_shapes" in arguments:
            message = f"{path} lies in the input {folder}, whose shapes will be read twice from now"
            notify(f"{message} on; move it elsewhere")
        return
    try:
        with warnings.catch_warnings(action="ignore", category=ShapeWarning):  # only a trial
            read_file(path, options)
    except NotShapesError:
        return
    except ValueError:
        pass  # a damaged input is still the user's data
    raise ValueError(f"{path} is also an input, as part of {folder}; write to another file")


def _check_writable(path: Path) -> None:
    check_replaceable(path)
    if path.is_file() or not path.exists():  # it will be written beside its place, then moved
        # Not by tempfile, which on Windows answers a refusal by trying billions of other names.
        trial = path.resolve().with_name(f".{secrets.token_hex(8)}.partial")
        try:
            trial.touch(exist_ok=False)
            trial.unlink()
        except OSError as error:
            raise ValueError(f"{path} cannot be written: {error.strerror}") from None


def _check_suffix(path: Path, arguments: argparse.Namespace) -> None:
    allowed = vars(arguments).get("writes", TABLES)
    if path.suffix.lower() in _FORMATS and path.suffix.lower() not in allowed:
        formats = " or ".join(allowed) or "a file of shapemetric's own, such as NAME.shapemetric"
        raise ValueError(f"{path}: the result is written as {formats}, not {path.suffix}")


def _paths(arguments: argparse.Namespace, names: Iterable[str]) -> Iterator[Path]:
    for value in filter(None, map(vars(arguments).get, names)):
        yield from (Path(one).expanduser() for one in (value if type(value) is list else [value]))


def check_picture(path: Path) -> None:
    if path.suffix.lower() not in _PICTURES:
        raise ValueError(f"{path}: a picture's name must end in {', '.join(_PICTURES)}")
