"""Several files as one collection."""

import os
import warnings
from collections import Counter
from collections.abc import Iterator, Sequence
from fnmatch import fnmatch
from pathlib import Path
from typing import NamedTuple

from shapemetric.io.columns import bare_name, gather, natural_key
from shapemetric.io.dispatch import IMAGES, SUFFIXES, TABLES, read_file
from shapemetric.io.options import Options
from shapemetric.io.problems import NotShapesError, notice, refusal
from shapemetric.shapes import Shapes
from shapemetric.support.wording import listing

_SYSTEM_FILES = ("thumbs.db", "desktop.ini", "__macosx", "icon\r")
_CHOOSE = "choose files with a pattern such as include='*.png' (--include)"


class Part(NamedTuple):
    path: Path
    shapes: Shapes
    #: The label that the file's place gives.
    folder: str = ""


def read_paths(
    paths: Sequence[Path], options: Options, include: str | None, label_table: Path | None
) -> Shapes:
    several_folders = sum(path.is_dir() for path in paths) > 1
    parts = []
    for path in paths:
        if not path.is_dir():
            parts.append(Part(path, read_file(path, options)))
            continue
        own_name = Path(os.path.abspath(path)).name if several_folders else ""
        for file, shapes in _read_folder(path, options, include, label_table):
            folder = "/".join(file.parent.relative_to(path).parts)
            parts.append(Part(file, shapes, folder or own_name))
    if not any(len(part.shapes) for part in parts):
        raise ValueError(f"found no shapes in {listing(paths) or 'an empty list of files'}")
    if len(paths) == 1 and not paths[0].is_dir():
        return parts[0].shapes
    return _merged([part for part in parts if len(part.shapes)])


def _files(folder: Path, parents: frozenset[Path] = frozenset()) -> Iterator[Path]:
    """Every file below, in natural order, without hidden ones and Office's lock files."""
    if folder.resolve() in parents:  # a link back up
        return
    for path in sorted(folder.iterdir(), key=lambda p: (natural_key(bare_name(p.name)), p.name)):
        if path.name.startswith((".", "~$")) or path.name.casefold() in _SYSTEM_FILES:
            continue
        if path.is_dir():
            yield from _files(path, parents | {folder.resolve()})
        elif path.is_file() or not path.exists():  # a broken link is reported when it is read
            yield path


def _read_folder(
    folder: Path, options: Options, include: str | None, label_table: Path | None
) -> list[tuple[Path, Shapes]]:
    files = [
        file
        for file in _files(folder)
        if (include is None or fnmatch(file.name.casefold(), include.casefold()))
        and (label_table is None or file.resolve() != label_table.resolve())
    ]
    images = [file for file in files if file.suffix.lower() in IMAGES]
    found, reasons = {}, []
    for file in files:
        if file.suffix.lower() not in IMAGES and (include or file.suffix.lower() in SUFFIXES):
            try:
                found[file] = read_file(file, options)
            except NotShapesError as reason:
                reasons.append(reason)

    # A note that holds a date reads as a single point.
    found = {
        file: shapes
        for file, shapes in found.items()
        if file.suffix.lower() not in TABLES or shapes.shape[:2] != (1, 1)
    }
    digitised = [file for file in found if file.suffix.lower() not in (".npy", ".npz")]
    if images and digitised and all(file.suffix.lower() in TABLES for file in digitised):
        raise refusal(folder, f"holds both images and coordinates ({digitised[0].name}); {_CHOOSE}")
    if not digitised:  # else the images are the photographs that were digitised
        found |= {file: read_file(file, options) for file in images}
    if not found:
        raise refusal(folder, "holds no file of shapes" + (f" ({reasons[0]})" if reasons else ""))
    if skipped := [file.relative_to(folder) for file in files if file not in found]:
        notice(folder, f"skipped {len(skipped)} files that are not shapes: {listing(skipped)}")
    return [(file, found[file]) for file in files if file in found]


def _merged(parts: list[Part]) -> Shapes:
    first = parts[0].shapes[0]
    names: list[str] = []
    labels: list[object] = []
    rows = []
    lone_names = (part.shapes.names[0] for part in parts if len(part.shapes) == 1)
    lone_numbers = Counter(filter(str.isdecimal, lone_names))
    for path, shapes, folder in parts:
        if (shapes[0].ndim, shapes[0].shape[-1]) != (first.ndim, first.shape[-1]):
            sizes = f"{shapes[0].shape} do not go with {first.shape} in {parts[0].path}"
            raise refusal(path, f"shapes such as {sizes}; {_CHOOSE}")
        stem = bare_name(path.name)
        counter = len(shapes) == 1 and lone_numbers[shapes.names[0]] > 1
        if not counter and shapes.names != [str(i) for i in range(len(shapes))]:
            names += shapes.names
        else:  # numbers within a file would repeat across files
            names += [stem] if len(shapes) == 1 else [f"{stem}_{name}" for name in shapes.names]
        labels += [folder] * len(shapes) if shapes.labels is None else shapes.labels.tolist()
        columns = {key: column.tolist() for key, column in shapes.metadata.items()}
        place = {"file": path.name, "folder": folder or Path(os.path.abspath(path)).parent.name}
        rows += [place | {key: c[i] for key, c in columns.items()} for i in range(len(shapes))]

    unlabelled = [name for name, label in zip(names, labels, strict=True) if label == ""]
    if 0 < len(unlabelled) < len(names):
        message = f"{len(unlabelled)} of {len(names)} shapes have no label: {listing(unlabelled)}"
        warnings.warn(message, stacklevel=2)
    scaled = [bool(row.get("scale_applied")) for row in rows]
    if any(scaled) and not all(scaled):
        raw = listing([name for name, done in zip(names, scaled, strict=True) if not done])
        warnings.warn(
            f"only some files have a SCALE, so sizes differ in unit: not {raw}", stacklevel=2
        )
    kinds = {part.shapes.kind for part in parts} - {None}
    return Shapes(
        [member for part in parts for member in part.shapes],
        names=names,
        labels=labels if len(unlabelled) < len(names) else None,
        metadata=gather("the input", rows),
        kind=kinds.pop() if len(kinds) == 1 else None,
    )
