"""What ``align`` and ``test`` share: reading a sample, sliding it and making it symmetric."""

import argparse
from pathlib import Path

from shapemetric.cli.inputs import add_input_options, read_inputs
from shapemetric.cli.options import add_jobs_option, add_metric_options, metric_from, show_progress
from shapemetric.metrics.base import Metric
from shapemetric.shapes import Shapes


def add_study_options(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("inputs", nargs="+", metavar="INPUT", help="files or folders")
    group = parser.add_argument_group("landmarks (tables hold their names, or numbers from 1)")
    group.add_argument(
        "--sliders", type=Path, metavar="TABLE", help="rows of before, slider, after, on curves"
    )
    group.add_argument(
        "--surface-sliders", type=Path, metavar="TABLE", help="landmarks that slide on a surface"
    )
    group.add_argument(
        "--slide",
        nargs="?",
        const="bending",
        choices=["bending", "procrustes"],
        help="what sliding minimises (bending); without a table, slide the file's own curves",
    )
    group.add_argument(
        "--curve-points",
        type=int,
        nargs="+",
        metavar="N",
        help="resample the file's curves to this many points, or one number per curve, and slide",
    )
    group.add_argument(
        "--pairs",
        type=Path,
        metavar="TABLE",
        help="rows of landmarks that mirror each other: keep only the symmetric part of each shape",
    )
    add_jobs_option(parser)
    add_metric_options(parser)
    add_input_options(parser)


def read_study(arguments: argparse.Namespace) -> tuple[Shapes, Metric]:
    from shapemetric.cli.landmark_files import read_landmark_table
    from shapemetric.statistics import slide_landmarks, symmetry

    curves, surfaces = arguments.sliders, arguments.surface_sliders
    own_curves = bool(arguments.curve_points or (arguments.slide and not (curves or surfaces)))
    slides = bool(own_curves or curves or surfaces)
    if own_curves:
        arguments.curves = arguments.curves or "appended"
    if slides or arguments.pairs:
        if arguments.metric not in (None, "procrustes"):
            raise ValueError("sliders and pairs are for landmarks, and --metric procrustes")
        arguments.metric = "procrustes"
    shapes = read_inputs(arguments.inputs, arguments)
    metric = metric_from(arguments, shapes)
    if slides:
        shapes = slide_landmarks(
            shapes,
            curves and read_landmark_table(curves, shapes, 3),
            surfaces and read_landmark_table(surfaces, shapes, None),
            criterion=arguments.slide or "bending",
            n_points=arguments.curve_points,
            reflection=bool(arguments.reflection),
            n_jobs=arguments.jobs,
            progress=show_progress(),
        )
    if arguments.pairs:
        pairs = read_landmark_table(arguments.pairs, shapes, 2)
        shapes = symmetry(metric, shapes, pairs=pairs, n_permutations=1).symmetric
    return shapes, metric
