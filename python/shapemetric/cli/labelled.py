"""What ``learn`` and ``evaluate`` share: labelled input, and the flags of the classifiers."""

import argparse
from typing import TYPE_CHECKING, Any

from shapemetric.cli.inputs import add_input_options, read_inputs
from shapemetric.cli.options import add_jobs_option, add_metric_options, metric_from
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
    parser.add_argument("inputs", nargs="+", metavar="INPUT", help="labelled files or folders")
    parser.add_argument(
        "-k", "--neighbors", type=int, default=1, metavar="N", help="neighbours that vote (1)"
    )
    parser.add_argument(
        "--regularization", type=float, default=0.1, metavar="BETA", help="of learned weights (0.1)"
    )
    parser.add_argument(
        "--use-size",
        action="store_true",
        help="give the kernel machine the size and the ordinary measurements too",
    )
    add_jobs_option(parser)
    add_metric_options(parser)
    add_input_options(parser)


def read_labelled(arguments: argparse.Namespace) -> tuple["Shapes", Metric]:
    """The input and its metric. Equal point counts mean landmarks, if nothing says otherwise."""
    asked = arguments.method or "kernel"  # one name, or a list of them
    if arguments.use_size and "kernel" not in asked:
        raise ValueError("--use-size needs --method kernel")
    shapes = read_inputs(arguments.inputs, arguments)
    if shapes.labels is None:
        columns = f" (the columns are {', '.join(shapes.metadata)})" if shapes.metadata else ""
        raise ValueError(
            f"the shapes have no labels: give --labels COLUMN{columns}, --label-table or "
            "--label-pattern, or put each class in a subfolder"
        )
    return shapes, metric_from(arguments, shapes, assume="landmarks")


def groups_from(arguments: argparse.Namespace, shapes: "Shapes") -> Any:
    """Each shape's value in the column that ``--groups`` names, or None without that flag."""
    if arguments.groups is None:
        return None
    return column_from(shapes, arguments.groups, "--groups")


def column_from(shapes: "Shapes", name: str, flag: str) -> Any:
    """Each shape's value in the column that ``flag`` names, however that is spelled."""
    return shapes.columns[column_named(shapes, name, flag)]


def column_named(shapes: "Shapes", name: str, flag: str) -> str:
    from shapemetric.statistics.variables import column_name

    try:
        return column_name(name, shapes.columns)
    except ValueError:
        known = ", ".join(shapes.columns)
        raise ValueError(f"{flag}: there is no column {name!r} to group by, only {known}") from None
