"""``shapemetric report``: a page that describes a sample."""

import argparse
import sys
import warnings
from pathlib import Path
from typing import TYPE_CHECKING

from shapemetric.cli.anatomy import (
    add_modules_option,
    add_side_options,
    symmetry_from,
)
from shapemetric.cli.flags import (
    UNITS_HELP,
    Subparsers,
    add_tree_options,
    show_progress,
    tree_from,
    units_option,
)
from shapemetric.cli.inputs import flag_of
from shapemetric.cli.output import is_standard_output
from shapemetric.cli.sliders import add_study_options, read_and_slide, reduce_study
from shapemetric.shapes import Shapes
from shapemetric.shapes.columns import find_column
from shapemetric.support.atomic import atomic_path
from shapemetric.support.notices import ShapeWarning

if TYPE_CHECKING:
    from shapemetric.report.analysis import Analysis

# The page lists the flags that were given, but for those that do not matter or show elsewhere.
_UNLISTED = {"command", "inputs", "output", "title", "jobs", "figures", "figure_format"}
_UNLISTED |= {"closed", "rotation", "reflection", "reversal"}


def register(subparsers: Subparsers) -> None:
    parser = subparsers.add_parser(
        "report",
        help="write a page that describes a sample",
        description="Write one self-contained page with the sample, likely outliers, group means, "
        "a morphospace to explore, sizes, the model, disparity, clusters and cross-validated "
        "classification. A tree, sides and modules each add a section.",
    )
    add = parser.add_argument
    add("-o", "--output", required=True, metavar="HTML", help="the page to write")
    add("--title", help="the page's heading")
    add("--formula", help="add the linear model, such as 'log_size + species * site'")
    add(
        "--units",
        "--groups",
        action="append",
        type=units_option,
        metavar="COLUMN",
        help=UNITS_HELP,
    )
    add("--control", metavar="LEVEL", help="compare each other level with this one")
    add(
        "--clusters",
        type=int,
        metavar="N",
        help="how many to find (default: 5, if there are 50 curves)",
    )
    add("--links", type=Path, metavar="TABLE", help="rows of two landmarks to join in pictures")
    add_tree_options(parser, with_lambda=False)
    add_modules_option(parser)
    add_side_options(parser)
    add("--figures", metavar="FOLDER", help="also save each figure as a file in this folder")
    add("--figure-format", choices=["pdf", "svg"], help="the format of --figures (default: pdf)")
    add_study_options(parser)
    parser.set_defaults(
        run=run, default_of=parser.get_default, needs_mean=True, writes=(".html", ".htm")
    )


def run(arguments: argparse.Namespace) -> None:
    caught: list[warnings.WarningMessage] = []
    folder = _folder_of_figures(arguments)
    try:
        with warnings.catch_warnings(record=True, action="always", category=ShapeWarning) as caught:
            analysis = _read_analysis(arguments)
            page = _make_page(analysis, arguments, caught).encode()
    finally:
        for warning in {str(one.message): one.message for one in caught}.values():
            warnings.warn(warning, stacklevel=1)
    if is_standard_output(arguments.output):
        sys.stdout.buffer.write(page)
    else:
        with atomic_path(arguments.output) as temporary:
            temporary.write_bytes(page)
    if folder is not None:
        folder.mkdir(exist_ok=True)
        for name, contents in analysis.figures.files.items():
            with atomic_path(folder / name) as temporary:
                temporary.write_bytes(contents)


def _folder_of_figures(arguments: argparse.Namespace) -> Path | None:
    if arguments.figures is None:
        if arguments.figure_format:
            raise ValueError("--figure-format needs --figures, the folder to save them in")
        return None
    folder = Path(arguments.figures).expanduser()
    if not folder.is_dir() and (folder.exists() or not folder.parent.is_dir()):
        raise ValueError(f"{folder} is no folder, and cannot be made one")
    # Figures would there replace drawings of the same name, or be read as shapes next time.
    places = [folder.resolve(), *folder.resolve().parents]
    for given in (Path(one).expanduser().resolve() for one in arguments.inputs):
        if given in places or (given.parent == places[0] and given.suffix.lower() == ".svg"):
            raise ValueError(f"{folder} lies among the input; save the figures elsewhere")
    return folder


def _read_analysis(arguments: argparse.Namespace) -> "Analysis":
    import matplotlib

    matplotlib.use("agg")
    from shapemetric.cli.landmark_files import read_landmark_table
    from shapemetric.cli.module_files import read_modules
    from shapemetric.report.analysis import SEED, Analysis
    from shapemetric.report.images import Figures

    tree = tree_from(arguments)
    shapes, metric = read_and_slide(arguments)
    symmetry = None
    if arguments.pairs or arguments.sides or arguments.individuals or arguments.error_level:
        symmetry = symmetry_from(
            arguments, metric, shapes, random_state=SEED, n_jobs=arguments.jobs
        )
    shapes = reduce_study(arguments, shapes, metric)
    if arguments.links:
        if metric.kind != "landmarks":
            raise ValueError("--links is for landmarks, but these shapes are compared as curves")
        links = read_landmark_table(arguments.links, shapes, 2, arguments.encoding)
        shapes = Shapes(shapes, links=links)
    units = {
        name if name in (None, "auto") else find_column(name, shapes.columns)
        for name in arguments.units or ["auto"]
    }
    if len(units) > 1:
        raise ValueError("--units and --groups are one flag: name the one column of the replicates")
    return Analysis(
        shapes,
        metric,
        formula=arguments.formula,
        units=units.pop(),
        control=arguments.control,
        n_clusters=arguments.clusters,
        tree=tree,
        tips=arguments.tips,
        drop_incomplete=bool(arguments.drop_incomplete),
        modules=arguments.modules and read_modules(arguments.modules, shapes, arguments.encoding),
        symmetry=symmetry,
        figures=Figures(arguments.figures and (arguments.figure_format or "pdf")),
        n_jobs=arguments.jobs,
        progress=show_progress(),
    )


def _make_page(
    analysis: "Analysis", arguments: argparse.Namespace, caught: list[warnings.WarningMessage]
) -> str:
    from shapemetric.report.page import render

    flags = {
        flag_of(name): value
        for name, value in vars(arguments).items()
        if name not in _UNLISTED and value != arguments.default_of(name)
    }
    return render(analysis, arguments.title, arguments.inputs, flags, caught)
