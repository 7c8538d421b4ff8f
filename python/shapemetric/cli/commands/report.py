"""``shapemetric report``: a page that describes a sample."""

import argparse
import sys
import warnings
from pathlib import Path

import numpy as np

from shapemetric.cli.inputs import add_input_options, read_inputs
from shapemetric.cli.labelled import groups_from
from shapemetric.cli.options import (
    Subparsers,
    add_jobs_option,
    add_metric_options,
    metric_from,
    show_progress,
)
from shapemetric.cli.output import is_standard_output
from shapemetric.shapes import Shapes
from shapemetric.support.arrays import describe
from shapemetric.support.atomic import atomic_path

# The page shows these in another form, or they do not change it.
_NOT_SETTINGS = (
    "run",
    "command",
    "inputs",
    "output",
    "title",
    "jobs",
    "closed",
    "no_rotation",
    "reflection",
    "reversal",
)


def register(subparsers: Subparsers) -> None:
    parser = subparsers.add_parser(
        "report",
        help="write a page that describes a sample",
        description="Write one self-contained page with the sample, likely outliers, group means, "
        "a morphospace to explore, sizes, the model, clusters and cross-validated classification.",
    )
    parser.add_argument("inputs", nargs="+", metavar="INPUT", help="files or folders")
    parser.add_argument("-o", "--output", required=True, metavar="HTML", help="the page to write")
    parser.add_argument("--title", help="the page's heading")
    parser.add_argument(
        "--groups",
        metavar="COLUMN",
        help="keep shapes that share this value, such as an individual's, in one fold",
    )
    add = parser.add_argument
    add("--formula", help="add the linear model, such as 'log_size + species * site'")
    add(
        "--units",
        metavar="COLUMN",
        help="the true replicates, such as wells: shuffle them whole, and keep each in one fold",
    )
    add("--control", metavar="LEVEL", help="compare each other level with this one")
    add(
        "--clusters",
        type=int,
        metavar="N",
        help="of similar shapes (5 of 50 or more curves, else 0)",
    )
    add(
        "--links",
        type=Path,
        metavar="TABLE",
        help="rows of two landmarks to join: names, or numbers from 1",
    )
    add_jobs_option(parser)
    add_metric_options(parser)
    add_input_options(parser)
    parser.set_defaults(run=run)


def run(arguments: argparse.Namespace) -> None:
    notes: list[warnings.WarningMessage] = []
    try:
        with warnings.catch_warnings(record=True) as notes:
            page = _page(arguments, notes).encode()
        if is_standard_output(arguments.output):
            sys.stdout.buffer.write(page)
        else:
            with atomic_path(arguments.output) as temporary:
                temporary.write_bytes(page)
    finally:
        for message in dict.fromkeys(str(note.message) for note in notes):
            warnings.warn(message, stacklevel=1)


def _page(arguments: argparse.Namespace, notes: list[warnings.WarningMessage]) -> str:
    import matplotlib

    matplotlib.use("agg")
    from shapemetric.cli.landmark_files import read_landmark_table
    from shapemetric.report.page import render
    from shapemetric.report.study import Study
    from shapemetric.statistics.variables import column_name

    shapes = read_inputs(arguments.inputs, arguments)
    _refuse_missing(shapes)
    metric = metric_from(arguments, shapes)
    if metric.kind == "landmarks" and len(shapes.shape) == 1:
        _refuse_miscounted(shapes)
    if arguments.links:
        if metric.kind != "landmarks":
            raise ValueError("--links is for landmarks, but these shapes are compared as curves")
        shapes = Shapes(shapes, links=read_landmark_table(arguments.links, shapes, 2))
    individuals, units = groups_from(arguments, shapes), None
    if arguments.units is not None:
        units = column_name(arguments.units, shapes.columns)
        individuals = shapes.columns[units] if individuals is None else individuals
    study = Study(
        shapes,
        metric,
        individuals,
        arguments.jobs,
        show_progress(),
        formula=arguments.formula,
        units=units,
        control=arguments.control,
        n_clusters=arguments.clusters,
    )
    flags = {
        f"--{name.replace('_', '-')}": _as_typed(value)
        for name, value in vars(arguments).items()
        if name not in _NOT_SETTINGS and value is not None
    }
    first, *others = arguments.inputs
    subject = Path(first).resolve().name + (f" and {len(others)} more" if others else "")
    title = arguments.title or f"Shape report: {subject}"
    return render(study, title, {"Input": ", ".join(arguments.inputs), **flags}, notes)


def _as_typed(value: object) -> object:
    if isinstance(value, list):
        return ", ".join(map(str, value))
    return ("on" if value else "none") if isinstance(value, bool) else value


def _refuse_miscounted(shapes: Shapes) -> None:
    usual = shapes.usual_size()
    odd = next(i for i, shape in enumerate(shapes) if shape.shape != usual)
    raise ValueError(
        f"{describe(odd, shapes.names[odd])} has {shapes[odd].shape} coordinates where most have "
        f"{usual}: pass --drop-incomplete to leave such shapes out"
    )


def _refuse_missing(shapes: Shapes) -> None:
    incomplete = [i for i, shape in enumerate(shapes) if shape.ndim == 2 and np.isnan(shape).any()]
    if incomplete:
        first, *others = incomplete
        who = describe(first, shapes.names[first]) + (f" and {len(others)} more" if others else "")
        raise ValueError(
            f"landmarks are missing from {who}: pass --estimate-missing to estimate them, "
            "or --drop-incomplete to leave those shapes out"
        )
