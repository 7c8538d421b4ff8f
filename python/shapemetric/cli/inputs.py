"""The flags that say how to read files, shared by the commands."""

import argparse
import os
from collections.abc import Sequence
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from shapemetric.shapes import Shapes


def add_input_options(parser: argparse.ArgumentParser) -> None:
    group = parser.add_argument_group("reading")
    group.add_argument("--drop-incomplete", action="store_true")


def read_inputs(paths: Sequence[str | os.PathLike[str]], arguments: argparse.Namespace) -> "Shapes":
    """Read the files and folders as the flags ask."""
    from shapemetric.io import read

    return read(paths, drop_incomplete=arguments.drop_incomplete)
