"""The ``shapemetric`` command."""

import argparse
import errno
import io
import os
import pkgutil
import stat
import sys
import warnings
from collections.abc import Iterable, Sequence
from importlib import import_module
from typing import Any, NoReturn

from shapemetric import __version__
from shapemetric.cli import commands
from shapemetric.cli.destinations import check_outputs, expand_wildcards


class _ShortUsage(argparse.HelpFormatter):
    """Leaves the optional flags out of the usage line, where they would fill a screen."""

    def add_usage(
        self, usage: str | None, actions: Iterable[argparse.Action], groups: Any, prefix: Any = None
    ) -> None:
        needed = [action for action in actions if action.required or not action.option_strings]
        the_rest = argparse.Action(["options"], "options", nargs=0)
        super().add_usage(usage, [the_rest, *needed], [], prefix)


class _Parser(argparse.ArgumentParser):
    def __init__(self, **settings: Any) -> None:
        super().__init__(formatter_class=_ShortUsage, **settings)

    def error(self, message: str) -> NoReturn:
        self.exit(2, f"{self.prog}: error: {message} (see {self.prog} --help)\n")


def _parser() -> argparse.ArgumentParser:
    parser = _Parser(
        prog="shapemetric",
        description="Compare outlines, landmarks and 3D faces.",
        epilog="Start with `shapemetric demo`. Each command has its own --help.",
    )
    parser.add_argument("--version", action="version", version=f"shapemetric {__version__}")
    subparsers = parser.add_subparsers(
        title="commands", prog=parser.prog, dest="command", metavar="COMMAND", required=True
    )
    for command in pkgutil.iter_modules(commands.__path__):
        import_module(f"{commands.__name__}.{command.name}").register(subparsers)
    return parser


def _say(kind: str, message: object) -> None:
    print(f"shapemetric: {kind}: {' '.join(str(message).splitlines())}", file=sys.stderr)


def _is_closed_pipe(error: OSError) -> bool:
    """Windows calls writing to a closed pipe an invalid argument."""
    if os.name == "nt" and error.errno == errno.EINVAL and error.filename is None:
        return stat.S_ISFIFO(os.fstat(1).st_mode)
    return isinstance(error, BrokenPipeError)


def main(argv: Sequence[str] | None = None) -> int:
    """Run one command and return its exit status. A user's error is one line."""
    if isinstance(sys.stdout, io.TextIOWrapper):  # a table's names must survive any locale
        sys.stdout.reconfigure(encoding="utf-8", errors="surrogateescape")
    arguments = _parser().parse_args(argv)
    try:
        with warnings.catch_warnings():
            warnings.showwarning = lambda message, *_, **__: _say("warning", message)
            expand_wildcards(arguments)
            check_outputs(arguments)
            arguments.run(arguments)
        sys.stdout.flush()
    except OSError as error:
        if _is_closed_pipe(error):
            # The reader, such as `head`, has had enough. Python would complain again at exit.
            os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
            return 141
        _say("error", f"{error.filename}: {error.strerror}" if error.filename else error)
        return 1
    except (ValueError, ImportError, MemoryError) as error:
        _say("error", str(error) or "out of memory")
        return 1
    except KeyboardInterrupt:
        return 130
    return 0
