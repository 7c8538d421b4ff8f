"""``shapemetric test``: the analysis of variance of shape."""

import argparse
import warnings
from typing import TYPE_CHECKING

from shapemetric.cli.options import Subparsers, show_progress
from shapemetric.cli.output import write_csv
from shapemetric.cli.study import add_study_options, read_study
from shapemetric.shapes import Shapes

if TYPE_CHECKING:
    import pandas as pd

    from shapemetric.statistics import LinearModel


def register(subparsers: Subparsers) -> None:
    parser = subparsers.add_parser(
        "test",
        help="test what explains shape",
        description="Fit a linear model of shape, and write one table: a row for each term, and "
        "then one for each comparison of groups.",
    )
    add = parser.add_argument
    add("--formula", required=True, help="such as 'log_size + species * site'")
    add("-o", "--output", metavar="TABLE", help="default: standard output")
    add("--units", metavar="COLUMN", help="the true replicates, such as wells: shuffle them whole")
    add("--pairwise", metavar="FACTOR", help="compare its levels; a:b compares combinations")
    add("--control", metavar="LEVEL", help="compare each other level with this one")
    add("--tree", metavar="NEWICK", help="allow for the species' phylogeny")
    add("--ss-type", type=int, choices=[1, 2, 3], default=1, help="of the sums of squares (1)")
    add(
        "--error",
        action="append",
        metavar="TERM=OTHER",
        help="test a term against another term; repeat it for more",
    )
    add(
        "--space",
        choices=["auto", "tangent", "embedding"],
        default="auto",
        help="to test in (auto)",
    )
    add("--permutations", type=int, default=999, metavar="N", help="shuffles (999)")
    add("--seed", type=int, default=0, help="of the shuffles (0)")
    add_study_options(parser)
    parser.set_defaults(run=run)


def run(arguments: argparse.Namespace) -> None:
    import pandas as pd

    from shapemetric.statistics import linear_model

    errors = [text.partition("=") for text in arguments.error or []]
    if not all(term and other for term, _, other in errors):
        raise ValueError("--error takes TERM=OTHER, such as treatment=treatment:family")
    shapes, metric = read_study(arguments)
    if not (arguments.units or errors):
        _warn_if_from_images(shapes)
    fit = linear_model(
        metric,
        shapes,
        arguments.formula,
        ss_type=arguments.ss_type,
        units=arguments.units,
        error={term: other.strip() for term, _, other in errors} or None,
        tree=arguments.tree,
        space=arguments.space,
        n_permutations=arguments.permutations,
        random_state=arguments.seed,
        n_jobs=arguments.jobs,
        progress=show_progress(),
    )
    table = fit.table.join(fit.errors).astype(object)
    table["error_df"] = fit.errors["error_df"].astype(object)
    if arguments.pairwise or arguments.control is not None:
        table = pd.concat([table, _comparisons(fit, arguments.pairwise, arguments.control)])
    cells = table.assign(space=fit.space).astype(object)
    write_csv(["term", *cells], cells.where(cells.notna(), "").itertuples(), arguments.output)


def _warn_if_from_images(shapes: Shapes) -> None:
    images = set(shapes.sources["source"]) if "position_x" in shapes.sources else set()
    if 1 < len(images) < len(shapes):
        warnings.warn(
            f"the {len(shapes):,} objects of {len(images):,} images are tested as independent, "
            "which can make p far too small. Name the replicates with --units: a column of wells "
            "or animals, or 'source' for the images",
            stacklevel=1,
        )


def _comparisons(fit: "LinearModel", factor: str | None, control: str | None) -> "pd.DataFrame":
    pairs = fit.pairwise(factor, control)
    names = [f"{a} vs {b}" for a, b in zip(pairs.pop("group"), pairs.pop("against"), strict=True)]
    return pairs.set_axis(names)
