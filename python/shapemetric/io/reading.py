"""``read``: files and folders to one collection."""

import os
import re
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from shapemetric.io.options import Options
from shapemetric.shapes import Shapes

_IMAGES = (".png", ".gif", ".jpg", ".jpeg", ".tif", ".tiff", ".bmp")


def _read_file(path: Path, options: Options) -> Shapes:
    from shapemetric.io import images, npz

    readers = {".npy": npz.read_npy, ".npz": npz.read_npz}
    return readers.get(path.suffix.lower(), images.read_image)(path, options)


def _natural(path: Path) -> list[Any]:
    return [int(t) if i % 2 else t for i, t in enumerate(re.split(r"(\d+)", str(path)))]


def read(
    paths: str | os.PathLike[str] | Iterable[str | os.PathLike[str]],
    *,
    drop_incomplete: bool = False,
    **keywords: Any,
) -> Shapes:
    """Read a file, a folder or a list of them."""
    options = Options(**keywords)
    parts = []
    for path in map(Path, [paths] if isinstance(paths, str | os.PathLike) else paths):
        if not path.is_dir():
            parts.append(_read_file(path, options))
            continue
        for file in sorted(path.rglob("*"), key=_natural):
            if file.suffix.lower() in (*_IMAGES, ".npy", ".npz"):
                part = _read_file(file, options)
                if file.parent != path:
                    part = Shapes(part, labels=[file.parent.name] * len(part))
                parts.append(part)
    if not parts:
        raise ValueError(f"{paths}: no shapes found")
    labels = [label for part in parts if part.labels is not None for label in part.labels]
    names = [name for part in parts for name in part.names]
    shapes = Shapes(
        [shape for part in parts for shape in part],
        names=names,
        labels=labels if len(labels) == len(names) else None,
        metadata=parts[0].metadata if len(parts) == 1 else None,
        kind=parts[0].kind,
    )
    return shapes.drop_incomplete() if drop_incomplete else shapes
