"""Labels from columns, from a second table or from a pattern in the names."""

import re
import warnings
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from shapemetric.io.columns import find_column, typed
from shapemetric.io.options import Options
from shapemetric.io.tables.joining import join
from shapemetric.shapes import Shapes
from shapemetric.support.wording import listing

_LISTED = 100


def labelled(shapes: Shapes, options: Options) -> Shapes:
    """The shapes with the labels and columns asked for. Those that get none are listed."""
    labels: list[Any] | None = None
    #: Each source of labels, and whether it has something for each shape.
    reached: dict[str, Sequence[Any]] = {}
    groups: dict[str, list[str]] = {}
    if (pattern := options.label_pattern) is not None:
        labels, groups = _from_pattern(shapes, pattern)
        reached[f"the pattern '{pattern}'"] = labels
        named = {k: v if options.is_label(k) else typed(v) for k, v in groups.items() if k}
        shapes = Shapes(shapes, metadata={**shapes.metadata, **named})
    if options.label_table is not None:
        joined = join(shapes, Path(options.label_table).expanduser(), groups, options)
        shapes = Shapes(shapes, metadata={**shapes.metadata, **joined.columns})
        labels = joined.labels or (None if joined.on_pattern else labels)
        reached[str(options.label_table)] = joined.labels or joined.keys
    if options.label_columns:
        columns = [_from_column(shapes, name) for name in options.label_columns]
        labels = columns[0] if len(columns) == 1 else [*map(_crossed, *columns)]
        reached[f"column {listing(options.label_columns)}"] = labels
    elif options.drop_unlabelled and shapes.labels is not None and labels is None:
        reached["the input"] = shapes.labels.tolist()

    if labels is not None:
        shapes = Shapes(shapes, labels=labels)
    _note_spellings([] if shapes.labels is None else shapes.labels.tolist())
    kept = list(range(len(shapes)))
    for why, values in reached.items():
        kept = _without_unlabelled(shapes, kept, values, why, options.drop_unlabelled)
    return shapes if len(kept) == len(shapes) else shapes[kept]


def _without_unlabelled(
    shapes: Shapes, rows: list[int], values: Sequence[Any], why: str, drop: bool
) -> list[int]:
    if lacking := [shapes.names[row] for row in rows if values[row] == ""]:
        message = f"{why} gives no label to {len(lacking)} of {len(shapes)} shapes"
        if not drop or len(lacking) == len(rows):
            raise ValueError(
                f"{message}: {listing(lacking, _LISTED)}; "
                "drop_unlabelled=True (--drop-unlabelled) leaves such shapes out"
            )
        warnings.warn(f"{message}, now dropped: {listing(lacking, len(lacking))}", stacklevel=2)
    return [row for row in rows if values[row] != ""]


def _crossed(*values: object) -> str:
    return "" if "" in values else "_".join(map(str, values))


def _note_spellings(labels: Sequence[Any]) -> None:
    """Case can matter, as in the genotypes Aa and aa, so such labels are not merged."""
    spellings: dict[str, list[str]] = {}
    for label in dict.fromkeys(map(str, labels)):
        spellings.setdefault(" ".join(label.casefold().split()), []).append(label)
    if alike := [label for found in spellings.values() if len(found) > 1 for label in found]:
        message = (
            f"labels that differ only in case or spaces are separate classes: {listing(alike)}"
        )
        warnings.warn(message, stacklevel=2)


def _from_column(shapes: Shapes, name: str) -> list[Any]:
    columns = shapes.columns
    if shapes.labels is not None:
        columns.setdefault("labels", shapes.labels)
    keys = list(dict.fromkeys([*shapes.metadata, *columns]))
    values = columns[keys[find_column("the input", keys, name)]].tolist()
    return ["" if value is None or value != value or value == "NA" else value for value in values]


def _from_pattern(shapes: Shapes, pattern: str) -> tuple[list[str], dict[str, list[str]]]:
    """The labels, and each named group's text. Without named groups, the labels stand under ""."""
    try:
        expression = re.compile(pattern)
    except re.error as error:
        raise ValueError(f"label_pattern '{pattern}' is no regular expression: {error}") from None
    paths = shapes.sources.get("source", [""] * len(shapes))
    pictured = "position_x" in shapes.sources  # whose names may have been given their folders
    matches = [
        expression.search(name.rpartition("/")[2] if pictured else name)
        or (expression.search(str(path)) if "/" in pattern else None)
        for name, path in zip(shapes.names, paths, strict=True)
    ]
    labels = ["_".join(filter(None, m.groups() or [m[0]])) if m else "" for m in matches]
    groups = {key: [(m and m[key]) or "" for m in matches] for key in expression.groupindex}
    return labels, groups or {"": labels}
