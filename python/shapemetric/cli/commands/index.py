"""``shapemetric index``: build an index to search."""

import argparse
import tempfile
from pathlib import Path
from typing import Any

from shapemetric.cli.flags import (
    Subparsers,
    add_jobs_option,
    add_metric_options,
    add_scheduler_option,
    add_seed_option,
    metric_from,
    show_progress,
)
from shapemetric.cli.inputs import add_input_options, add_inputs, read_inputs

# This many shapes are held in memory beside the index.
_BATCH = 10_000


def register(subparsers: Subparsers) -> None:
    parser = subparsers.add_parser(
        "index",
        help="build an index of shapes for `search`",
        description="Save the shapes, with their names, labels and metadata, as an index for "
        "`shapemetric search`.",
    )
    add_inputs(parser)
    parser.add_argument(
        "-o", "--output", required=True, type=Path, metavar="INDEX", help="the file to write"
    )
    group = parser.add_argument_group("the embedding, whose coordinates pick a search's candidates")
    group.add_argument(
        "--references",
        type=int,
        default=128,
        metavar="N",
        help="how many shapes each shape is compared with to get its coordinates (default: 128)",
    )
    group.add_argument(
        "--components", type=int, metavar="N", help="coordinates to keep (default: all)"
    )
    group.add_argument("--rough", action="store_true", help="build faster, with poorer coordinates")
    add_seed_option(parser, "choice of references")
    add_scheduler_option(parser)
    add_jobs_option(parser)
    add_metric_options(parser)
    add_input_options(parser)
    parser.set_defaults(run=run, writes=())


def run(arguments: argparse.Namespace) -> None:
    from shapemetric.distributed.estimators import embedder_on
    from shapemetric.estimators.index import ShapeIndex
    from shapemetric.io.spool import Spool
    from shapemetric.support.arrays import as_integer

    components = arguments.components
    options: dict[str, Any] = {
        "n_references": as_integer(arguments.references, "--references", 1),
        "n_components": None if components is None else as_integer(components, "--components", 1),
        "random_state": as_integer(arguments.seed, "--seed", 0, 2**63 - 1),
        "rough": arguments.rough,
    }
    with tempfile.TemporaryFile() as file:
        spool = Spool(file)
        shapes = read_inputs(arguments.inputs, arguments, spool)
        metric = metric_from(arguments, shapes)
        index = ShapeIndex(metric, **options, n_jobs=arguments.jobs, progress=show_progress())
        if len(shapes) <= _BATCH and arguments.scheduler is None:
            index.fit(shapes)
        else:
            with embedder_on(arguments.scheduler) as embed:
                index = index._empty_for(shapes)
                for start in range(0, len(shapes), _BATCH):
                    index._append(shapes[start : start + _BATCH], None, embed)
                    spool.release_memory()
    index.save(arguments.output)
