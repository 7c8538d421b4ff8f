"""``shapemetric search``: the nearest shapes in an index."""

import argparse
import warnings
from pathlib import Path
from typing import Literal

from shapemetric.cli.destinations import check_picture, save_picture
from shapemetric.cli.inputs import add_input_options, read_inputs
from shapemetric.cli.options import Subparsers, add_jobs_option, show_progress
from shapemetric.cli.output import write_csv
from shapemetric.support.arrays import as_integer

_MOST_DRAWN = 20


def register(subparsers: Subparsers) -> None:
    parser = subparsers.add_parser(
        "search",
        help="find the nearest shapes in an index",
        description="Print query, rank, name, label and distance for each query's nearest shapes. "
        "The metric is the one that the index was built with.",
    )
    parser.add_argument("index", type=Path, metavar="INDEX", help="written by `shapemetric index`")
    parser.add_argument("queries", nargs="+", metavar="QUERY", help="files or folders of shapes")
    parser.add_argument("-k", type=int, default=10, help="hits a query (10)")
    parser.add_argument(
        "--rerank",
        type=count_or_auto,
        default="auto",
        metavar="N",
        help="candidates to compare exactly (auto); 0 gives the embedding's estimates",
    )
    parser.add_argument(
        "--diffusion", action="store_true", help="rank by diffusion along chains of similar shapes"
    )
    parser.add_argument("--plot", type=Path, metavar="PNG", help="draw each query beside its hits")
    parser.add_argument("-o", "--output", type=Path, metavar="CSV", help="default: standard output")
    add_jobs_option(parser)
    add_input_options(parser)
    parser.set_defaults(run=run)


def count_or_auto(text: str) -> int | Literal["auto"]:
    return "auto" if text.lower() == "auto" else int(text)


def run(arguments: argparse.Namespace) -> None:
    from shapemetric.estimators.index import ShapeIndex
    from shapemetric.estimators.saving import load

    if arguments.plot:
        check_picture(arguments.plot)
    wanted = as_integer(arguments.k, "-k", 1)

    index = load(arguments.index)
    if not isinstance(index, ShapeIndex):
        raise ValueError(
            f"{arguments.index} holds a {type(index).__name__}, not an index; "
            "make one with `shapemetric index`"
        )
    index.set_params(n_jobs=arguments.jobs, progress=show_progress())
    # Estimating missing landmarks reads this.
    arguments.reflection = getattr(index.metric, "reflection", False)
    queries = read_inputs(arguments.queries, arguments)
    distances, indices = index.search(
        queries,
        max(1, min(wanted, len(index))),
        rerank=arguments.rerank,
        diffusion=arguments.diffusion,
    )

    if arguments.plot:
        from shapemetric import plot

        if max(indices.shape) > _MOST_DRAWN:
            message = f"the picture shows at most {_MOST_DRAWN} queries and {_MOST_DRAWN} hits each"
            warnings.warn(message, stacklevel=1)
        drawn = slice(_MOST_DRAWN)
        results = distances[drawn, drawn], indices[drawn, drawn]
        save_picture(plot.hits(index, queries[drawn], results=results), arguments.plot)

    names, labels = index.names_, index.labels_
    rows = (
        (query, rank, names[hit], "" if labels is None else labels[hit], distance)
        for query, hits, row in zip(queries.names, indices, distances, strict=True)
        for rank, (hit, distance) in enumerate(zip(hits, row.tolist(), strict=True), start=1)
        if hit >= 0
    )
    write_csv(["query", "rank", "name", "label", "distance"], rows, arguments.output)
