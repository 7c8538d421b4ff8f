"""Checking where a command will write before it does the work, and writing its pictures."""

import os
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from shapemetric._atomic import atomic_path

_PICTURES = (".png", ".svg", ".pdf", ".jpg", ".jpeg")


def check_output(path: Path, inputs: Iterable[str | os.PathLike[str]]) -> None:
    """Refuse a folder, a file in a folder that does not exist, and any of the inputs."""
    if path.is_dir():
        raise ValueError(f"{path} is a folder; name a file to write")
    if not path.parent.is_dir():
        raise ValueError(f"{path}: there is no folder {path.parent}")
    if path.is_file() and any(os.path.exists(one) and path.samefile(one) for one in inputs):
        raise ValueError(f"{path} is also an input; write to another file")


def check_picture(path: Path) -> None:
    if path.suffix.lower() not in _PICTURES:
        raise ValueError(f"{path}: a picture's name must end in {', '.join(_PICTURES)}")


def save_picture(ax: Any, path: Path) -> None:
    """Write the figure of ``ax``, atomically, and close it."""
    from matplotlib import pyplot

    with atomic_path(path) as temporary:
        ax.figure.savefig(temporary, dpi=150)
    pyplot.close(ax.figure)
