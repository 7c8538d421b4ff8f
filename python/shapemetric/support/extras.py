"""Optional dependencies."""

from collections.abc import Iterator
from contextlib import contextmanager


@contextmanager
def needs_extra(extra: str, purpose: str) -> Iterator[None]:
    """Wrap an import, so that its failure names the command that installs it."""
    try:
        yield
    except ImportError as error:
        raise ImportError(
            f'{purpose} needs the "{extra}" extra: pip install "shapemetric[{extra}]"'
        ) from error
