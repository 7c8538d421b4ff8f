"""``shapemetric distances``: the matrix of distances."""

import argparse
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from shapemetric.cli.destinations import TABLES
from shapemetric.cli.flags import (
    Subparsers,
    add_jobs_option,
    add_metric_options,
    add_scheduler_option,
    metric_from,
    show_progress,
)
from shapemetric.cli.inputs import add_input_options, add_inputs, read_inputs
from shapemetric.cli.output import is_standard_output, write_csv
from shapemetric.support.arrays import FloatArray
from shapemetric.support.notices import notify
from shapemetric.support.wording import counted, listing

if TYPE_CHECKING:
    from shapemetric.shapes import Shapes


def register(subparsers: Subparsers) -> None:
    parser = subparsers.add_parser(
        "distances",
        help="write the distances between all pairs of shapes",
        description="Write the distances between all pairs of shapes. If a run with -o is "
        "interrupted, the same command resumes it from the folder FILE.partial.",
    )
    add_inputs(parser)
    parser.add_argument(
        "-o",
        "--output",
        type=Path,
        metavar="FILE",
        help="a .csv or .npy file (default: CSV on standard output)",
    )
    parser.add_argument(
        "--against",
        nargs="+",
        metavar="INPUT",
        help="other shapes, for the columns (default: the same shapes)",
    )
    add_scheduler_option(parser)
    add_jobs_option(parser)
    add_metric_options(parser)
    add_input_options(parser)
    parser.set_defaults(run=run, writes=(*TABLES, ".npy"))


def run(arguments: argparse.Namespace) -> None:
    from shapemetric.distributed.checkpoint import Checkpoint
    from shapemetric.distributed.matrix import MatrixJob

    output: Path | None = arguments.output
    checkpoint = None
    if output is not None and not is_standard_output(output):
        if output.suffix.lower() not in (*arguments.writes, ""):
            raise ValueError(
                f"{output}: distances are written as .csv or .npy, not {output.suffix}"
            )
        is_stream = output.is_fifo() or output.is_char_device()
        if _is_npy(output) or not is_stream:
            checkpoint = Checkpoint(output)

    rows = read_inputs(arguments.inputs, arguments)
    against = read_inputs(arguments.against, arguments) if arguments.against else None
    columns = rows if against is None else against
    # Holes count if either side has them, so that swapping the two changes no distance.
    metric = metric_from(arguments, columns if any(columns.rings) else rows)
    job = MatrixJob(
        metric, rows, against, incomparable="inf", n_jobs=arguments.jobs, progress=show_progress()
    )

    if output is None or checkpoint is None:
        matrix = job.to_memory(arguments.scheduler)
        _note_incomparable(matrix, rows, against)
        _write_table(matrix, rows, columns, output)
        return
    job.to_disk(arguments.scheduler, checkpoint)
    _note_incomparable(checkpoint.read(), rows, against)
    if _is_npy(output):
        checkpoint.publish()
    else:
        _write_table(checkpoint.read(), rows, columns, output)
        checkpoint.discard()


def _note_incomparable(matrix: FloatArray, rows: "Shapes", against: "Shapes | None") -> None:
    if rows.kind != "curve_sets":  # only partial faces can have nothing in common
        return
    pairs = [
        f"{name} and {(against or rows).names[column]}"
        for row, (name, line) in enumerate(zip(rows.names, matrix, strict=True))
        for column in np.flatnonzero(np.isinf(line))
        if against is not None or column > row
    ]
    if pairs:
        count = counted(len(pairs), "pair")
        notify(f"{count} cannot be compared, and inf is written instead: {listing(pairs, 5)}")


def _is_npy(output: Path) -> bool:
    return output.suffix.lower() == ".npy"


def _write_table(matrix: FloatArray, rows: "Shapes", columns: "Shapes", path: Path | None) -> None:
    lines = ([name, *line.tolist()] for name, line in zip(rows.names, matrix, strict=True))
    write_csv(["name", *columns.names], lines, path)
