"""Flags that several commands share: those of the metric, of the tests and of the threads."""

import argparse
import sys
from typing import Any, TypeAlias

from shapemetric.metrics.base import Metric
from shapemetric.metrics.curve import ElasticMetric
from shapemetric.metrics.curve_set import CurveSetMetric
from shapemetric.metrics.default import default_metric
from shapemetric.metrics.face import FaceMetric
from shapemetric.metrics.fourier import FourierMetric
from shapemetric.metrics.procrustes import ProcrustesMetric
from shapemetric.metrics.region import RegionMetric
from shapemetric.shapes import Shapes

Subparsers: TypeAlias = "argparse._SubParsersAction[Any]"
_ELASTIC_FLAGS = (
    "--open, --closed, --resolution, --no-rotation, --reversal, --effort and --sampling"
)
# These could be meant for the Procrustes metric, so they do not say that landmarks are a curve.
_VAGUE_OPTIONS = {"rotation", "effort", "sampling"}


def add_metric_options(parser: argparse.ArgumentParser) -> None:
    """A command that works with the mean shape then sets the default ``needs_mean=True``."""
    parser.set_defaults(needs_mean=False)
    group = parser.add_argument_group("metric")
    group.add_argument(
        "--metric",
        choices=["elastic", "region", "fourier", "procrustes", "face"],
        help="default: procrustes for landmarks, elastic for curves, region for outlines with "
        "holes or parts, and face for 3D face scans unless their mean shape is needed",
    )
    ends = group.add_mutually_exclusive_group()
    ends.add_argument(
        "--open",
        dest="closed",
        action="store_false",
        default=None,
        help="the shapes are open curves",
    )
    ends.add_argument("--closed", action="store_true", default=None, help="the shapes are outlines")
    group.add_argument(
        "--resolution",
        type=int,
        metavar="N",
        help="segments that a curve is resampled to (default: 100)",
    )
    group.add_argument(
        "--harmonics", type=int, metavar="N", help="how many --metric fourier keeps (default: 32)"
    )
    group.add_argument(
        "--no-rotation",
        dest="rotation",
        action="store_false",
        default=None,
        help="a turned curve is another shape",
    )
    group.add_argument("--reflection", action="store_true", help="mirror images are the same")
    group.add_argument(
        "--reversal", action="store_true", default=None, help="an open curve may run backwards"
    )
    group.add_argument(
        "--effort",
        choices=["normal", "thorough"],
        help="how hard to search for the best match of two curves; thorough takes up to 20 times "
        "as long (default: normal)",
    )
    group.add_argument(
        "--sampling",
        choices=["steady", "farthest"],
        help="where an outline's samples lie; steady is less noisy on spiky outlines "
        "(default: steady)",
    )


def metric_from(arguments: argparse.Namespace, shapes: Shapes) -> Metric:
    """The metric that the flags ask for. What they leave open follows ``default_metric``."""
    name, options = arguments.metric, _elastic_options(arguments)
    if name == "fourier" or arguments.harmonics is not None:
        return _fourier_metric(arguments, shapes)
    if options and name not in (None, "elastic", "region"):
        raise ValueError(f"{_ELASTIC_FLAGS} need --metric elastic")
    if name == "region" or (name is None and any(shapes.rings) and options.get("closed", True)):
        outline = ElasticMetric(closed=True, reflection=arguments.reflection)
        return RegionMetric(outline.replace(**options))
    if name is None and not options:
        needs_mean = not allows_face_metric(arguments)
        metric = default_metric(shapes, needs_mean=needs_mean)
        reflection = "metric__reflection" if metric.kind == "curve_sets" else "reflection"
        return metric.replace(**{reflection: True}) if arguments.reflection else metric
    if name == "procrustes":
        return ProcrustesMetric(reflection=arguments.reflection)
    if name == "face":
        if arguments.reflection:
            raise ValueError("--metric face does not take --reflection")
        if shapes.kind not in ("curve_sets", None):
            raise ValueError(f"--metric face needs 3D face scans, not {shapes.kind}")
        return FaceMetric()
    if name is None and shapes.kind == "landmarks" and options.keys() <= _VAGUE_OPTIONS:
        raise ValueError(
            "the shapes are landmarks, so --no-rotation, --effort and --sampling need --metric "
            "elastic, which takes them for an outline"
        )
    options.setdefault("closed", shapes.kind not in ("curves", "curve_sets"))
    elastic = ElasticMetric(reflection=arguments.reflection, **options)
    return CurveSetMetric(elastic) if shapes.kind == "curve_sets" else elastic


def _fourier_metric(arguments: argparse.Namespace, shapes: Shapes) -> FourierMetric:
    options = _elastic_options(arguments)
    if arguments.metric not in (None, "fourier"):
        raise ValueError("--harmonics needs --metric fourier")
    rotation, closed = options.pop("rotation", True), options.pop("closed", None)
    if options:
        raise ValueError(f"--{next(iter(options))} needs --metric elastic")
    if closed is False or shapes.kind == "curve_sets" or (shapes.kind == "curves" and not closed):
        raise ValueError("--metric fourier needs closed outlines; use --metric elastic")
    harmonics = 32 if arguments.harmonics is None else arguments.harmonics
    return FourierMetric(harmonics, rotation=rotation, reflection=arguments.reflection)


def allows_face_metric(arguments: argparse.Namespace) -> bool:
    """Whether this command would compare face scans by ``FaceMetric``. It has no mean shape."""
    if arguments.metric is not None:
        return bool(arguments.metric == "face")
    return not (arguments.needs_mean or arguments.reflection or _elastic_options(arguments))


def _elastic_options(arguments: argparse.Namespace) -> dict[str, Any]:
    """The arguments of ``ElasticMetric`` that were given, and that no other metric takes."""
    names = "closed", "resolution", "rotation", "reversal", "effort", "sampling"
    return {name: value for name in names if (value := getattr(arguments, name)) is not None}


UNITS_HELP = (
    "names the true replicates, such as wells or animals, which are shuffled and held out whole; "
    "'none' makes every shape independent (default: 'auto', which looks for such a column)"
)


def units_option(text: str) -> str | None:
    """The value of ``--units``: a column, "auto" or none."""
    return None if text.casefold() == "none" else text


def add_seed_option(parser: argparse.ArgumentParser, what: str) -> None:
    parser.add_argument(
        "--seed", type=int, default=0, metavar="N", help=f"fixes the random {what} (default: 0)"
    )


def add_shuffle_options(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--permutations",
        type=int,
        default=999,
        metavar="N",
        help="how many shuffles a p-value rests on (default: 999)",
    )
    add_seed_option(parser, "shuffles")


def add_tree_options(parser: argparse.ArgumentParser, *, with_lambda: bool = True) -> None:
    add = parser.add_argument
    add("--tree", metavar="FILE", help="allow for the species' phylogeny, in Newick or Nexus")
    add("--tips", metavar="COLUMN", help="names each shape's tip (default: the shape's name)")
    if with_lambda:
        summary = "Pagel's lambda, from 0 to 1 (default: estimated)"
        add("--tree-lambda", type=float, metavar="X", help=summary)


def tree_from(arguments: argparse.Namespace) -> str | None:
    """The text of ``--tree``, if that is given."""
    from shapemetric.statistics.trees import tree_text

    if arguments.tree:
        return tree_text(arguments.tree, arguments.encoding)
    if arguments.tips:
        raise ValueError("--tips needs --tree")
    if vars(arguments).get("tree_lambda") is not None:
        raise ValueError("--tree-lambda needs --tree")
    return None


def add_jobs_option(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "-j", "--jobs", type=int, metavar="N", help="how many threads to use (default: all)"
    )


def add_scheduler_option(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--scheduler", metavar="ADDRESS", help="a Dask scheduler whose workers do the work"
    )


def show_progress() -> bool:
    return sys.stderr.isatty()
