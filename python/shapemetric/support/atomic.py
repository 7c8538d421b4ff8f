"""Writing a file so that a failure leaves the old one whole."""

import errno
import os
import secrets
import shutil
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import BinaryIO

from shapemetric import _core
from shapemetric.support.files import FilePath


def sync(file: BinaryIO) -> None:
    """Return once all that was written to ``file`` is on the disk."""
    file.flush()
    if sys.platform == "darwin":  # whose fsync leaves the data in the drive's cache
        import fcntl

        with suppress(OSError):  # Not every file system has the stronger call.
            fcntl.fcntl(file, fcntl.F_FULLFSYNC)
            return
    os.fsync(file.fileno())


def check_replaceable(path: Path) -> None:
    """Refuse a file that is read-only, or that a program holds as Excel does on Windows."""
    if not path.is_file():
        return
    # The system lets root write anywhere, but a file that nobody may write to is meant to stay.
    if not (path.stat().st_mode & 0o222 and os.access(path, os.W_OK)):
        raise PermissionError(errno.EACCES, "the file is read-only", str(path))
    if sys.platform == "win32":
        with _advising_to_close():
            path.open("r+b").close()


def replace_file(source: Path, target: Path) -> None:
    """Unlike ``os.replace``, this outwaits a virus scanner on Windows, and survives a power cut."""
    with _advising_to_close():
        _core.storage.replace_file(source, target)


@contextmanager
def _advising_to_close() -> Iterator[None]:
    try:
        yield
    except PermissionError as error:
        error.strerror = f"{error.strerror}; if it is open, close it and try again"
        raise


@contextmanager
def atomic_path(path: FilePath) -> Iterator[Path]:
    """Give an empty temporary file, with the same suffix, that replaces ``path`` on success."""
    given = Path(path)
    if given.is_dir():
        raise IsADirectoryError(errno.EISDIR, os.strerror(errno.EISDIR), str(given))
    if given.exists() and not given.is_file():  # a pipe or a device is written to, not replaced
        yield given
        return
    check_replaceable(given)
    target = Path(os.path.realpath(given))
    temporary = target.with_name(f".{secrets.token_hex(8)}.partial{given.suffix}")
    try:
        temporary.touch(exist_ok=False)
        yield temporary
        with temporary.open("rb+") as written:
            sync(written)
        if target.exists():
            shutil.copymode(target, temporary)
        replace_file(temporary, target)
    except OSError as error:
        if error.errno and str(error.filename or target) in (str(temporary), str(target)):
            raise OSError(error.errno, error.strerror, str(given)) from None
        raise
    finally:
        if temporary.exists():
            temporary.unlink()
