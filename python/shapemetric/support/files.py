"""Errors that name the file."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TypeAlias

FilePath: TypeAlias = str | os.PathLike[str]


@contextmanager
def naming(path: FilePath) -> Iterator[Path]:
    """Give ``path`` as a ``Path``, and put it before the message of any ``ValueError``."""
    if "\0" in os.fspath(path):
        raise ValueError(f"{os.fspath(path)!r} is not a file name")
    try:
        yield Path(path)
    except ValueError as error:
        kind = type(error) if isinstance(error, NotImplementedError) else ValueError
        raise kind(f"{os.fspath(path)}: {error}") from error.__cause__
