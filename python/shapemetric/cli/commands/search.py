"""``shapemetric search``: the nearest shapes in an index."""

import argparse
import re
from pathlib import Path
from typing import TYPE_CHECKING, Literal

import numpy as np

from shapemetric.cli.catalogue import add_index_argument, open_index
from shapemetric.cli.destinations import check_picture
from shapemetric.cli.flags import Subparsers, add_jobs_option
from shapemetric.cli.inputs import add_input_options, read_queries
from shapemetric.cli.output import add_table_option, save_picture, write_columns
from shapemetric.shapes.columns import free_name, side_by_side
from shapemetric.support.arrays import FloatArray, IntArray, as_integer
from shapemetric.support.notices import notify
from shapemetric.support.wording import listing

if TYPE_CHECKING:
    from shapemetric.estimators.index import ShapeIndex
    from shapemetric.estimators.index_filters import Condition
    from shapemetric.shapes import Shapes

_MOST_DRAWN = 20


def register(subparsers: Subparsers) -> None:
    parser = subparsers.add_parser(
        "search",
        help="find the nearest shapes in an index",
        description="Print query, rank, name, label and distance for each query's nearest shapes, "
        "and then their metadata. The metric is the one that the index was built with.",
    )
    add_index_argument(parser)
    # Not nargs="*", which would refuse queries that follow a flag.
    parser.add_argument(
        "queries", nargs="+", metavar="QUERY", help="files or folders of shapes"
    ).required = False
    parser.add_argument(
        "--name",
        action="append",
        dest="stored",
        metavar="NAME",
        help="a stored shape to use as a query instead; may be repeated",
    )
    parser.add_argument("-k", type=int, help="hits per query (default: 10, or all with --within)")
    parser.add_argument(
        "--within", type=float, metavar="DISTANCE", help="only hits at most this far away"
    )
    parser.add_argument(
        "--where",
        action="append",
        default=[],
        metavar="COLUMN=VALUE",
        help='search only such shapes; "COLUMN>=VALUE", or >, <= or <, limits a number or a date; '
        "repeat it for more columns, or more values or limits of one",
    )
    parser.add_argument(
        "--partial", action="store_true", help="the queries are open fragments of the outlines"
    )
    parser.add_argument(
        "--sources", action="store_true", help="also print each hit's file and its place there"
    )
    parser.add_argument(
        "--rerank",
        type=_count_or_auto,
        default="auto",
        metavar="N",
        help="how many candidates get the exact distance (default: auto); 0 gives estimates",
    )
    parser.add_argument(
        "--diffusion", action="store_true", help="rank by diffusion along chains of similar shapes"
    )
    parser.add_argument(
        "--plot",
        type=Path,
        metavar="FILE",
        help="draw each query beside its hits: .png, .svg or .pdf",
    )
    add_table_option(parser)
    add_jobs_option(parser)
    add_input_options(parser)
    parser.set_defaults(run=run)


def _count_or_auto(text: str) -> int | Literal["auto"]:
    try:
        return "auto" if text.lower() == "auto" else int(text)
    except ValueError:
        raise argparse.ArgumentTypeError(f"expected auto or a number, not '{text}'") from None


def run(arguments: argparse.Namespace) -> None:
    if bool(arguments.queries) == bool(arguments.stored):
        raise ValueError("give either files of queries or --name")
    if arguments.plot:
        check_picture(arguments.plot)
    k = None if arguments.k is None else as_integer(arguments.k, "-k", 1)
    where = _conditions(arguments.where)

    index = open_index(arguments)
    if arguments.stored:
        queries = index.get_shapes(index.find(arguments.stored))
    else:
        queries = read_queries(arguments.queries, arguments, index)
    distances, indices = index.search(
        arguments.stored or queries,
        None if k is None else max(1, min(k, len(index))),
        rerank=arguments.rerank,
        diffusion=arguments.diffusion,
        where=where or None,
        within=arguments.within,
        partial=arguments.partial,
    )
    _warn_of_gaps(queries.names, distances, indices)
    indices[np.isinf(distances)] = -1
    width = (indices >= 0).sum(axis=1).max(initial=0)
    distances, indices = distances[:, :width], indices[:, :width]

    if arguments.plot and width:
        _draw(index, queries, distances, indices, arguments)
    elif arguments.plot:
        notify(f"there is no hit to draw, so {arguments.plot} is not written")
    _write(index, queries.names, distances, indices, arguments)


def _conditions(flags: list[str]) -> dict[str, "Condition"]:
    from shapemetric.estimators.index_filters import Condition

    conditions: dict[str, Condition] = {}
    for flag in flags:
        # The first equals sign decides, so that a name or a value may hold < or >.
        parts = re.fullmatch(r"([^=]*?)([<>]?=)(.*)", flag, re.DOTALL)
        parts = parts or re.fullmatch(r"(.*)([<>])(.*)", flag)
        if not parts or not parts[1].strip():
            raise ValueError(
                f'--where takes COLUMN=VALUE, or a quoted limit such as "area>=100", not {flag!r}'
            )
        column, sign, value = (part.strip() for part in parts.groups())
        condition = conditions.setdefault(column, Condition())
        if sign == "=":
            condition.values.append(value)
        else:
            condition.limits.append((sign, value))
    return conditions


def _warn_of_gaps(names: list[str], distances: FloatArray, indices: IntArray) -> None:
    incomparable = (np.isinf(distances) & (indices >= 0)).sum(axis=1)
    for name, count in zip(names, incomparable, strict=True):
        if count:
            notify(f"'{name}' cannot be compared with {count} of its hits, which are left out")
    if unmatched := [names[row] for row in np.flatnonzero(np.isinf(distances).all(axis=1))]:
        notify(f"no match for {listing(unmatched)}")


def _draw(
    index: "ShapeIndex",
    queries: "Shapes",
    distances: FloatArray,
    indices: IntArray,
    arguments: argparse.Namespace,
) -> None:
    from shapemetric import plot

    if max(indices.shape) > _MOST_DRAWN:
        notify(f"the picture shows at most {_MOST_DRAWN} queries and {_MOST_DRAWN} hits each")
    drawn = slice(_MOST_DRAWN)
    results = distances[drawn, drawn], indices[drawn, drawn]
    picture = plot.hits(index, queries[drawn], results=results, partial=arguments.partial)
    save_picture(picture, arguments.plot)


def _write(
    index: "ShapeIndex",
    names: list[str],
    distances: FloatArray,
    indices: IntArray,
    arguments: argparse.Namespace,
) -> None:
    queries, ranks = np.nonzero(indices >= 0)
    distinct, places = np.unique(indices[queries, ranks], return_inverse=True)
    hits = index.get_shapes(distinct)
    columns = {
        "query": np.array(names, dtype=object)[queries],
        "rank": ranks + 1,
        "name": np.array(hits.names, dtype=object)[places],
        "label": np.full(len(places), None) if hits.labels is None else hits.labels[places],
        "distance": distances[queries, ranks],
    }
    stored = side_by_side(hits.sources if arguments.sources else {}, hits.metadata)
    for name, column in stored.items():
        header = free_name(name, {*columns, *stored}, "hit_") if name in columns else name
        columns[header] = column[places]
    write_columns(columns, arguments.output)
