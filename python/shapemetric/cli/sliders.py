"""Reading a sample, sliding it and making it symmetric, for the commands that study or learn."""

import argparse
from collections.abc import Callable
from pathlib import Path

from shapemetric.cli.flags import add_jobs_option, add_metric_options, metric_from, show_progress
from shapemetric.cli.incomplete import refuse_incomplete
from shapemetric.cli.inputs import add_input_options, add_inputs, read_inputs
from shapemetric.landmarks.reference import SlidingReference
from shapemetric.metrics.base import Metric
from shapemetric.metrics.procrustes import ProcrustesMetric
from shapemetric.shapes import Shapes
from shapemetric.support.arrays import IntArray


def add_sliding_options(parser: argparse.ArgumentParser) -> argparse._ArgumentGroup:
    group = parser.add_argument_group("landmarks (tables hold their names, or numbers from 1)")
    group.add_argument(
        "--sliders",
        type=Path,
        metavar="TABLE",
        help="landmarks that slide along curves, as rows of three: before, slider, after",
    )
    group.add_argument(
        "--surface-sliders", type=Path, metavar="TABLE", help="landmarks that slide on a surface"
    )
    group.add_argument(
        "--slide",
        nargs="?",
        const="bending",
        choices=["bending", "procrustes"],
        help="slide the semilandmarks of --sliders, or else the file's own curves, to the least "
        "bending energy (the default) or Procrustes distance",
    )
    group.add_argument(
        "--curve-points",
        type=int,
        nargs="+",
        metavar="N",
        help="resample the file's curves to this many points, or one number per curve, and slide",
    )
    group.add_argument(
        "--save-reference",
        type=Path,
        metavar="FILE",
        help="save how this sample slid, for --reference",
    )
    group.add_argument(
        "--reference",
        type=Path,
        metavar="FILE",
        help="slide as an earlier sample did: its saved reference, or a model learned from it",
    )
    return group


def add_study_options(parser: argparse.ArgumentParser, *, reduces: bool = True) -> None:
    """The input and its flags. A command that ``reduces`` it calls ``reduce_study``."""
    add_inputs(parser)
    add_sliding_options(parser).add_argument(
        "--pairs",
        type=Path,
        metavar="TABLE",
        help="rows of two landmarks that mirror each other"
        + ("; only the symmetric part of each shape is kept" if reduces else ""),
    )
    if reduces:
        summary = "replace the shapes by one mean for each value of this column, such as species"
        parser.add_argument("--mean-by", metavar="COLUMN", help=summary)
    add_jobs_option(parser)
    add_metric_options(parser)
    add_input_options(parser)


def read_and_slide(
    arguments: argparse.Namespace, select: Callable[[Shapes], Shapes] | None = None
) -> tuple[Shapes, Metric]:
    """The input, slid if the flags ask for that, and its metric. ``select`` is applied first."""
    from shapemetric.cli.landmark_files import read_landmark_table
    from shapemetric.landmarks.semilandmarks import has_curves
    from shapemetric.landmarks.sliding import slide_landmarks

    curves, surfaces = arguments.sliders, arguments.surface_sliders
    reference = arguments.reference and _load_reference(arguments.reference)
    if reference:
        own_curves = reference.n_points is not None
        arguments.reflection = arguments.reflection or reference.reflection
    else:
        own_curves = bool(arguments.curve_points or (arguments.slide and not (curves or surfaces)))
    slides = bool(own_curves or curves or surfaces or reference)
    if own_curves:
        arguments.curves = arguments.curves or "appended"
    as_geomorph = vars(arguments).get("align_as") == "geomorph"
    if slides or as_geomorph or vars(arguments).get("pairs"):
        _require_procrustes(arguments)
    if arguments.save_reference and not slides:
        raise ValueError("--save-reference needs sliding: give --sliders or --slide")
    if slides and vars(arguments).get("aligned"):
        raise ValueError("--aligned takes the landmarks as they are, so they cannot slide")
    shapes = read_inputs(arguments.inputs, arguments)
    shapes = select(shapes) if select else shapes
    if own_curves and (curves or not has_curves(shapes)):
        raise ValueError(
            "--curve-points resamples a file's own curves, and takes no --sliders"
            if curves
            else "the input has no curves of its own, as TPS and StereoMorph files may: name the "
            "landmarks that slide with --sliders or --surface-sliders"
        )
    metric = metric_from(arguments, shapes)
    # A file's own curves differ in length, and --part may leave the gaps out.
    if metric.kind == "landmarks" and not (own_curves or vars(arguments).get("part")):
        refuse_incomplete(shapes)
    curves = curves and read_landmark_table(curves, shapes, 3, arguments.encoding)
    surfaces = surfaces and read_landmark_table(surfaces, shapes, None, arguments.encoding)
    if as_geomorph:
        return _align_as_geomorph(arguments, shapes, curves, surfaces, own_curves), metric
    if not slides:
        return shapes, metric
    slid = slide_landmarks(
        shapes,
        curves,
        surfaces,
        criterion=arguments.slide,
        reference=reference,
        n_points=arguments.curve_points,
        reflection=bool(arguments.reflection),
        n_jobs=arguments.jobs,
        progress=show_progress(),
    )
    if arguments.save_reference:
        slid.save_reference(arguments.save_reference)
    return slid, metric


def _align_as_geomorph(
    arguments: argparse.Namespace,
    shapes: Shapes,
    curves: IntArray | None,
    surfaces: IntArray | None,
    own_curves: bool,
) -> Shapes:
    from shapemetric.landmarks.gpagen import superimpose_as_geomorph
    from shapemetric.landmarks.semilandmarks import semilandmarks_of_curves

    if arguments.reference or arguments.save_reference or arguments.reflection:
        raise ValueError("--align-as geomorph keeps no reference, and takes no --reflection")
    counts, jobs = arguments.curve_points, arguments.jobs
    if own_curves and (made := semilandmarks_of_curves(shapes, counts, None, False, jobs)):
        shapes, curves, _ = made
    bending = arguments.slide != "procrustes"
    return superimpose_as_geomorph(shapes, curves, surfaces, bending=bending, n_jobs=jobs)


def reduce_study(arguments: argparse.Namespace, shapes: Shapes, metric: Metric | None) -> Shapes:
    """The symmetric part and the groups' means, if the flags ask for them."""
    from shapemetric.cli.landmark_files import read_landmark_table
    from shapemetric.statistics.bilateral import symmetry
    from shapemetric.statistics.means import group_means

    if arguments.pairs:
        pairs = read_landmark_table(arguments.pairs, shapes, 2, arguments.encoding)
        shapes = symmetry(
            metric or ProcrustesMetric(), shapes, pairs=pairs, calibrated=False, n_permutations=1
        ).symmetric
    if arguments.mean_by:
        shapes = group_means(metric, shapes, arguments.mean_by, n_jobs=arguments.jobs)
    return shapes


def _require_procrustes(arguments: argparse.Namespace) -> None:
    if arguments.metric not in (None, "procrustes"):
        raise ValueError("sliders and pairs are for landmarks, and --metric procrustes")
    arguments.metric = "procrustes"


def _load_reference(path: Path) -> SlidingReference:
    from shapemetric.estimators.saving import load

    saved = load(path)
    if isinstance(saved, SlidingReference):
        return saved
    if (origin := getattr(saved, "origin_", None)) is None or origin.sliding is None:
        raise ValueError(f"{path} holds no reference to slide against; --save-reference writes one")
    return SlidingReference(**origin.sliding)
