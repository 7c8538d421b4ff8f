"""What ``learn`` and ``evaluate`` share: labelled input, and the flags of the classifiers."""

import argparse
from typing import TYPE_CHECKING, Any

from shapemetric.cli.flags import (
    UNITS_HELP,
    add_jobs_option,
    add_metric_options,
    show_progress,
    units_option,
)
from shapemetric.cli.inputs import add_input_options, add_inputs
from shapemetric.cli.sliders import add_sliding_options, read_and_slide
from shapemetric.metrics.base import Metric

if TYPE_CHECKING:
    from shapemetric.shapes import Shapes

METHODS = ["neighbors", "mean", "cva", "learned", "whitening", "kernel"]
METHODS_HELP = (
    "neighbors: the nearest shapes; mean: the nearest class mean; cva: canonical variates; "
    "learned, whitening: the nearest shapes under learned landmark weights; "
    "kernel: a kernel machine on the distances, usually the best for curves"
)


def add_labelled_options(parser: argparse.ArgumentParser) -> None:
    add_inputs(parser)
    parser.add_argument(
        "-k", "--neighbors", type=int, metavar="N", help="neighbours that vote (default: 1)"
    )
    parser.add_argument(
        "--regularization",
        type=float,
        metavar="BETA",
        help="larger values keep learned weights more even (default: 0.1)",
    )
    parser.add_argument(
        "--use-size",
        action="store_true",
        help="give the kernel machine the size and the ordinary measurements too",
    )
    parser.add_argument(
        "--units",
        "--groups",
        type=units_option,
        default="auto",
        metavar="COLUMN",
        help=UNITS_HELP,
    )
    add_sliding_options(parser)
    add_jobs_option(parser)
    add_metric_options(parser)
    add_input_options(parser)


def read_labelled(arguments: argparse.Namespace, methods: list[str]) -> tuple["Shapes", Metric]:
    """The input, and its metric for these ``methods``. An empty list leaves them open."""
    if arguments.use_size and methods and "kernel" not in methods:
        raise ValueError("--use-size needs --method kernel")
    arguments.needs_mean = "mean" in methods or "cva" in methods
    return read_and_slide(arguments, select=_require_labels)


def classifier_options(arguments: argparse.Namespace) -> dict[str, Any]:
    """The flags as arguments of ``evaluate`` and ``make_classifier``."""
    optional = {"n_neighbors": arguments.neighbors, "regularization": arguments.regularization}
    return {name: value for name, value in optional.items() if value is not None} | {
        "use_size": arguments.use_size,
        "units": arguments.units,
        "n_jobs": arguments.jobs,
        "progress": show_progress(),
    }


def _require_labels(shapes: "Shapes") -> "Shapes":
    if shapes.labels is None:
        columns = f" (the columns are {', '.join(shapes.metadata)})" if shapes.metadata else ""
        raise ValueError(
            f"the shapes have no labels: give --labels COLUMN{columns}, --label-table or "
            "--label-pattern, or put each class in a subfolder"
        )
    return shapes
