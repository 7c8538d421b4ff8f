"""How readers refuse and warn, and the limits past which they refuse."""

import logging
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from pathlib import Path

from shapemetric.support.notices import notify
from shapemetric.support.wording import counted, excerpt, listing

MAX_BYTES = 1_000_000_000
MAX_CELLS = 20_000_000
MAX_IMAGE_PIXELS = 80_000_000
MAX_CROSSINGS = 5_000
CHOOSE_FILES = "choose files with a pattern such as include='*.png' (--include)"


class ReadError(ValueError):
    """A refusal whose message already names the file."""


class NotShapesError(ReadError):
    """The file holds something else altogether, so a folder is read without it."""


def refusal(source: object, message: str, line: int | None = None) -> ReadError:
    return ReadError(f"{source}{'' if line is None else f', line {line}'}: {message}")


#: Each notice's text and the words for what it counts, with its sources and their counts.
_Notices = dict[tuple[str, tuple[str, ...]], list[tuple[str, int]]]
_held: ContextVar[_Notices | None] = ContextVar("notices", default=None)


def notice(source: object, message: str, count: int = 0, *words: str) -> None:
    """Warn. ``{count}`` becomes the count over all files that say this, and its ``words``."""
    if (held := _held.get()) is None:
        _say(message, words, [(str(source), count)])
    else:
        held.setdefault((message, words), []).append((str(source), count))


def _say(message: str, words: tuple[str, ...], occasions: list[tuple[str, int]]) -> None:
    first, *others = dict.fromkeys(source for source, _ in occasions)
    if total := sum(count for _, count in occasions):
        message = message.replace("{count}", counted(total, *words) if words else f"{total:,}", 1)
    also = f" (also in {listing(others, 3)})" if others else ""
    notify(f"{first}: {message}{also}")


@contextmanager
def merged_notices() -> Iterator[None]:
    """Give one warning for a notice that many files share."""
    held: _Notices = {}
    token = _held.set(held)
    try:
        yield
    finally:
        _held.reset(token)
        for (message, words), occasions in held.items():
            _say(message, words, occasions)


@contextmanager
def decoding(source: object, what: str) -> Iterator[None]:
    """Wrap another library's parser: a damaged file makes those raise almost anything."""
    try:
        yield
    except ReadError:
        raise
    except Exception as error:
        if isinstance(error, OSError) and error.filename:
            raise
        cause = excerpt(str(error), 200) or type(error).__name__
        raise refusal(source, f"cannot be read as {what}: {cause}") from error


class _Complaints(logging.Handler):
    def __init__(self, source: object) -> None:
        super().__init__(logging.WARNING)
        self.source = source

    def emit(self, record: logging.LogRecord) -> None:
        notice(self.source, f"may be damaged: {excerpt(record.getMessage(), 200)}")


@contextmanager
def log_as_notices(source: object, library: str) -> Iterator[None]:
    """tifffile and roifile log what they cannot read, and carry on."""
    logger, handler = logging.getLogger(library), _Complaints(source)
    logger.addHandler(handler)
    try:
        yield
    finally:
        logger.removeHandler(handler)


def check_image(source: object, pixels: int, size: int = 0) -> None:
    if pixels > MAX_IMAGE_PIXELS:
        raise refusal(source, f"has {pixels:,} pixels; the limit is {MAX_IMAGE_PIXELS:,}")
    _check_unpacked(source, size)


def check_archive(path: Path, archive: zipfile.ZipFile) -> None:
    """Refuse by the declared sizes, past which zipfile never reads."""
    _check_unpacked(path, sum(entry.file_size for entry in archive.infolist()))


def _check_unpacked(source: object, size: int) -> None:
    if size > MAX_BYTES:
        raise refusal(source, f"unpacks to {size:,} bytes; the limit is {MAX_BYTES:,}")
