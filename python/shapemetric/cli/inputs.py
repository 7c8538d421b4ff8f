"""The flags that say how to read files, shared by the commands."""

import argparse
import os
from collections.abc import Mapping, Sequence
from contextlib import suppress
from functools import partial
from typing import TYPE_CHECKING, Any

from shapemetric.cli.flags import allows_face_metric
from shapemetric.io.options import OPTIONS, Flag, Formats, Options
from shapemetric.metrics.face import FaceMetric
from shapemetric.migrations import upgrade_reading
from shapemetric.shapes import Shapes
from shapemetric.support.notices import notify

if TYPE_CHECKING:
    from shapemetric.io.spool import Spool

Paths = Sequence[str | os.PathLike[str]]


def add_inputs(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("inputs", nargs="+", metavar="INPUT", help="files or folders of shapes")


def flag_of(name: str) -> str:
    """The flag that sets the argument ``name``."""
    option = OPTIONS.get(name)
    return (option and option.flag.name) or f"--{name.replace('_', '-')}"


def add_input_options(parser: argparse.ArgumentParser) -> None:
    """A flag for each option of ``read``. One that is not given is None."""
    groups = {formats: parser.add_argument_group(formats.value) for formats in Formats}
    for name, option in OPTIONS.items():
        sentence = option.help.partition(". ")[0].removesuffix(".")
        sentence = sentence[0].lower() + sentence[1:]
        default = getattr(Options, name)
        groups[option.formats].add_argument(
            flag_of(name),
            dest=name,
            default=None,
            help=f"{sentence} (default: {default})" if default and option.flag.value else sentence,
            **_argparse_settings(option.flag),
        )
    groups[Formats.LANDMARKS].add_argument(
        "--estimate-missing",
        action="store_true",
        help="estimate missing landmarks from a specimen's other ones",
    )


def _argparse_settings(flag: Flag) -> dict[str, Any]:
    forms = [*flag.words, flag.value] if flag.value else [*flag.words]
    if not forms:
        return {"action": argparse.BooleanOptionalAction, **flag.extra}
    shown = f"{{{','.join(forms)}}}" if flag.words else flag.value
    return {"type": partial(_parse, flag, " or ".join(forms)), "metavar": shown, **flag.extra}


def _parse(flag: Flag, forms: str, text: str) -> Any:
    if text.lower() in flag.words:
        return flag.words[text.lower()]
    if flag.value:
        with suppress(ValueError):
            return flag.parse(text)
    raise argparse.ArgumentTypeError(f"expected {forms}, not '{text}'")


def _given_options(arguments: argparse.Namespace) -> dict[str, Any]:
    given = {name: value for name in OPTIONS if (value := vars(arguments).get(name)) is not None}
    if vars(arguments).get("estimate_missing"):
        given.pop("drop_incomplete", None)  # Specimens are then dropped after the estimates.
    return given


def options_from(arguments: argparse.Namespace) -> Options:
    """The flags as options of ``read``. Scans keep partial curves for ``FaceMetric``."""
    given = _given_options(arguments)
    if "needs_mean" in arguments and allows_face_metric(arguments):
        given.setdefault("partial_curves", True)
    return Options.for_copying(given) if "as_written" in arguments else Options(**given)


def read_inputs(
    paths: Paths, arguments: argparse.Namespace, spool: "Spool | None" = None
) -> Shapes:
    """Read the files and folders as the flags ask. See ``read_with`` for ``spool``."""
    from shapemetric.io.reading import read_with

    reflection = vars(arguments).get("reflection", False)
    shapes = read_with(paths, options_from(arguments), spool)
    return _estimate_if_asked(shapes, arguments, reflection)


def read_queries(
    paths: Paths, arguments: argparse.Namespace, model: Any, *, among_others: bool = False
) -> Shapes:
    """Read shapes as those of a fitted index or model were read. Flags that are given win."""
    from shapemetric.io.reading import read_with

    metric = getattr(model, "metric_", None) or model.metric
    stored = upgrade_reading(getattr(model, "reading_", None) or {})
    # A model that was fitted to arrays has stored nothing, but its metric tells this much.
    implied = {"partial_curves": isinstance(metric, FaceMetric)}
    options = Options.for_queries(implied | stored, _given_options(arguments))
    queries = read_with(paths, options, among_others=among_others)
    _note_other_reading(queries, stored)
    # An estimate that knew a query's label would give the answer away.
    return _estimate_if_asked(
        queries, arguments, getattr(metric, "reflection", False), by_label=False
    )


def _note_other_reading(queries: Shapes, stored: Mapping[str, Any]) -> None:
    """Warn of each option under which the queries got other points than the collection would."""
    applies = {
        Formats.IMAGES: queries.kind == "outlines" and "position_x" in queries.sources,
        Formats.SCANS: queries.kind == "curve_sets",
    }
    for name, option in OPTIONS.items():
        if option.changes_points and name in stored and applies.get(option.formats, True):
            ours, theirs = queries.reading.get(name), stored[name]
            # Both of these remove the staircase in the same way.
            if ours != theirs and {ours, theirs} != {"auto", "always"}:
                notify(
                    f"the queries were read with {name}={ours!r} and the collection with "
                    f"{name}={theirs!r}, so the two may not be comparable"
                )


def _estimate_if_asked(
    shapes: Shapes, arguments: argparse.Namespace, reflection: bool, by_label: bool = True
) -> Shapes:
    if not arguments.estimate_missing:
        return shapes
    from shapemetric.landmarks.missing import estimate_missing

    drop = bool(arguments.drop_incomplete)
    shapes = estimate_missing(
        shapes, reflection=bool(reflection), drop_incomplete=drop, by_label=by_label
    )
    if (counts := shapes.metadata["estimated"]).any():
        names = ", ".join(f"'{name}'" for name in shapes[counts > 0].names)
        notify(f"estimated {counts.sum()} landmarks, in {names}")
    return shapes
