"""The saved index that a command searches or changes."""

import argparse
from pathlib import Path
from typing import TYPE_CHECKING

from shapemetric.cli.options import show_progress

if TYPE_CHECKING:
    from shapemetric.estimators.index import ShapeIndex


def add_index_argument(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("index", type=Path, metavar="INDEX", help="written by `shapemetric index`")


def open_index(arguments: argparse.Namespace) -> "ShapeIndex":
    from shapemetric.estimators.index import ShapeIndex
    from shapemetric.estimators.saving import load

    index = load(arguments.index, mmap=True)
    if not isinstance(index, ShapeIndex):
        raise ValueError(
            f"{arguments.index} holds a {type(index).__name__}, not an index; "
            "make one with `shapemetric index`"
        )
    return index.set_params(n_jobs=vars(arguments).get("jobs"), progress=show_progress())
