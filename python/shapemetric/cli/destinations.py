"""Checking where a command will write before it does the work, and writing its pictures."""

import argparse
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

from shapemetric.support.atomic import atomic_path

# The arguments, of any command, that name files.
_READ = ("inputs", "queries", "against", "index", "model", "label_table")
_WRITTEN = ("output", "plot")
_PICTURES = (".png", ".svg", ".pdf", ".jpg", ".jpeg")


def check_outputs(arguments: argparse.Namespace) -> None:
    """Refuse to write a folder, a file in a folder that does not exist, or any of the inputs."""
    inputs = [path for path in _paths(arguments, _READ) if path.exists()]
    for path in _paths(arguments, _WRITTEN):
        if path.is_dir():
            raise ValueError(f"{path} is a folder; name a file to write")
        if not path.parent.is_dir():
            raise ValueError(f"{path}: there is no folder {path.parent}")
        if path.is_file() and any(map(path.samefile, inputs)):
            raise ValueError(f"{path} is also an input; write to another file")


def _paths(arguments: argparse.Namespace, names: Iterable[str]) -> Iterator[Path]:
    for value in filter(None, map(vars(arguments).get, names)):
        yield from map(Path, value if isinstance(value, list) else [value])


def check_picture(path: Path) -> None:
    if path.suffix.lower() not in _PICTURES:
        raise ValueError(f"{path}: a picture's name must end in {', '.join(_PICTURES)}")


def save_picture(ax: Any, path: Path) -> None:
    """Write the figure of ``ax``, atomically, and close it."""
    from matplotlib import pyplot

    with atomic_path(path) as temporary:
        ax.figure.savefig(temporary, dpi=150)
    pyplot.close(ax.figure)
