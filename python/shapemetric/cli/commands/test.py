"""``shapemetric test``: the analysis of variance of shape."""

import argparse
from typing import TYPE_CHECKING, Any

from shapemetric.cli.coordinates import add_coordinate_options, read_coordinates
from shapemetric.cli.flags import (
    UNITS_HELP,
    Subparsers,
    add_shuffle_options,
    add_tree_options,
    show_progress,
    tree_from,
    units_option,
)
from shapemetric.cli.output import add_table_option, write_columns

if TYPE_CHECKING:
    import pandas as pd

    from shapemetric.statistics.models import LinearModel
    from shapemetric.statistics.vectors import Sample


def register(subparsers: Subparsers) -> None:
    parser = subparsers.add_parser(
        "test",
        help="test what explains shape",
        description="Fit a linear model of shape, and write one table: a row for each term, and "
        "then one for each comparison of groups. Its last columns say which choices were made.",
    )
    add = parser.add_argument
    add(
        "--formula",
        help="the columns that may explain shape, such as 'log_size + species * site'; "
        "'area ~ drug' tests a measurement in place of shape",
    )
    add_table_option(parser)
    add(
        "--units",
        type=units_option,
        default="auto",
        metavar="COLUMN",
        help=UNITS_HELP,
    )
    add("--equal-spread", action="store_true", help="assume that all groups and units vary equally")
    add("--pairwise", metavar="FACTOR", help="compare its levels; a:b compares combinations")
    add("--control", metavar="LEVEL", help="compare each other level with this one")
    add("--disparity", metavar="FACTOR", help="compare how much its levels vary about the model")
    add("--manova", metavar="FACTOR", help="compare its levels by a MANOVA of principal components")
    add(
        "--components",
        type=int,
        metavar="N",
        help="how many --manova tests (default: those that hold 99%% of the variance)",
    )
    add_tree_options(parser)
    add("--signal", action="store_true", help="test the phylogenetic signal of shape on --tree")
    add(
        "--ss-type",
        type=int,
        choices=[1, 2, 3],
        default=2,
        help="test each term after the earlier ones (1), after all that do not contain it (2, the "
        "default), or after all others (3)",
    )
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
        help="how shapes become vectors: in the tangent space at their mean, or by an embedding of "
        "their distances (default: auto, the first unless it would distort or be slow)",
    )
    add_shuffle_options(parser)
    add_coordinate_options(parser)
    parser.set_defaults(run=run)


def run(arguments: argparse.Namespace) -> None:
    import pandas as pd

    from shapemetric.statistics.phylogeny import phylogenetic_signal
    from shapemetric.statistics.vectors import Sample

    if not (arguments.formula or arguments.disparity or arguments.signal or arguments.manova):
        raise ValueError("say what to test, with --formula, --disparity, --manova or --signal")
    if arguments.components is not None and not arguments.manova:
        raise ValueError("--components needs --manova")
    if not (arguments.formula or arguments.disparity) and (
        arguments.pairwise or arguments.error or arguments.control is not None
    ):
        raise ValueError("--pairwise, --control and --error need --formula")
    tree = tree_from(arguments)
    if arguments.signal and not tree:
        raise ValueError("--signal needs --tree")
    if arguments.manova and tree:
        raise ValueError("--manova cannot allow for a tree: use --formula")
    errors = [text.partition("=") for text in arguments.error or []]
    if not all(term and other for term, _, other in errors):
        raise ValueError("--error takes TERM=OTHER, such as treatment=treatment:family")
    arguments.needs_mean = arguments.space == "tangent"
    shapes, metric = read_coordinates(arguments)
    sample = Sample.of(metric, shapes, arguments.jobs, show_progress())
    shared = {
        "tree": tree,
        "tips": arguments.tips,
        "drop_incomplete": bool(arguments.drop_incomplete),
        "space": arguments.space,
        "n_permutations": arguments.permutations,
        "random_state": arguments.seed,
    }
    tables, choices = [], {}
    if arguments.formula or arguments.disparity:
        error = {term: other.strip() for term, _, other in errors} or None
        fit = _fit(arguments, sample, error=error, **shared)
        tables, choices = _model_rows(fit, arguments), fit.choices
    if arguments.signal:
        signal = phylogenetic_signal(metric, sample, **shared)
        tables.append(signal.table.set_axis(["phylogenetic signal"]))
    if arguments.manova:
        tables.append(_manova_row(arguments, sample))
    # As objects, whole numbers stay whole beside the gaps.
    table = pd.concat([one.astype(object) for one in tables])
    last = [name for name in table.columns if name not in choices] + list(choices)
    write_columns(table[last].reset_index(names="term"), arguments.output)


def _fit(arguments: argparse.Namespace, sample: "Sample", **options: Any) -> "LinearModel":
    from shapemetric.statistics.models import linear_model

    # Without a formula, disparity is the spread about each group's own mean.
    factors = (f"factor(`{name.strip()}`)" for name in str(arguments.disparity).split(":"))
    return linear_model(
        sample.metric,
        sample,
        arguments.formula or ":".join(factors),
        ss_type=arguments.ss_type,
        units=arguments.units,
        equal_spread=arguments.equal_spread,
        tree_lambda=arguments.tree_lambda,
        **options,
    )


def _manova_row(arguments: argparse.Namespace, sample: "Sample") -> "pd.DataFrame":
    from shapemetric.statistics.manova import manova

    return manova(
        sample.metric,
        sample,
        arguments.manova,
        n_components=arguments.components,
        units=arguments.units,
        space=arguments.space,
        n_permutations=arguments.permutations,
        random_state=arguments.seed,
        n_jobs=arguments.jobs,
    ).set_axis([f"MANOVA of {arguments.manova}"])


def _model_rows(fit: "LinearModel", arguments: argparse.Namespace) -> list["pd.DataFrame"]:
    from shapemetric.statistics.comparisons import Grouping

    tables = [fit.table.join(fit.errors.astype(object))] if arguments.formula else []
    control, groups = arguments.control, arguments.disparity
    is_of_disparity = bool(groups) and arguments.pairwise in (None, groups)
    if is_of_disparity and arguments.formula:  # The control may be a level of another factor.
        is_of_disparity = Grouping(fit.data, groups).has_level(control)
    if arguments.pairwise or (control is not None and not is_of_disparity):
        tables.append(_name_pairs(fit.pairwise(arguments.pairwise, control), ""))
    if groups:
        tables.append(fit.disparity(groups).rename(index="disparity of {}".format))
        pairs = fit.disparity(groups, control if is_of_disparity else None, pairwise=True)
        tables.append(_name_pairs(pairs, "disparity of "))
    return [table.assign(**fit.choices | {"units": fit.units or "none"}) for table in tables]


def _name_pairs(pairs: "pd.DataFrame", prefix: str) -> "pd.DataFrame":
    names = zip(pairs.pop("group"), pairs.pop("against"), strict=True)
    return pairs.set_axis([f"{prefix}{a} vs {b}" for a, b in names])
