"""The flags that choose a metric and the threads, shared by the commands."""

import argparse
import sys
import warnings
from typing import Any, Literal, TypeAlias

import numpy as np

from shapemetric.metrics.base import Metric
from shapemetric.metrics.curve_set import CurveSetMetric
from shapemetric.metrics.elastic import ElasticMetric
from shapemetric.metrics.face import FaceMetric
from shapemetric.metrics.procrustes import ProcrustesMetric
from shapemetric.shapes import Shapes
from shapemetric.support.arrays import FloatArray

Subparsers: TypeAlias = "argparse._SubParsersAction[Any]"
_FEWEST_TRACED = 20


def add_metric_options(parser: argparse.ArgumentParser) -> None:
    group = parser.add_argument_group("metric")
    group.add_argument(
        "--metric",
        choices=["elastic", "procrustes", "face"],
        help="default: procrustes for landmarks, elastic for anything else. face compares 3D face "
        "scans as rigid surfaces, which is faster and more accurate than elastic",
    )
    ends = group.add_mutually_exclusive_group()
    ends.add_argument(
        "--open", dest="closed", action="store_false", default=None, help="open curves"
    )
    ends.add_argument(
        "--closed",
        action="store_true",
        default=None,
        help="closed curves (the default, unless the file says that they are open)",
    )
    group.add_argument("--resolution", type=int, metavar="N", help="segments per curve (100)")
    group.add_argument("--no-rotation", action="store_true", help="keep the curves' orientation")
    group.add_argument("--reflection", action="store_true", help="mirror images are the same")
    group.add_argument("--reversal", action="store_true", help="open curves have no direction")
    group.add_argument(
        "--effort",
        choices=["normal", "thorough"],
        help="how hard to search for the best match of two curves; thorough takes up to 20 times "
        "as long (default: normal)",
    )
    group.add_argument(
        "--sampling",
        choices=["farthest", "steady"],
        help="where an outline's samples lie; steady is less noisy on spiky outlines "
        "(default: farthest)",
    )


def metric_from(
    arguments: argparse.Namespace,
    shapes: Shapes,
    assume: Literal["landmarks", "outlines"] | None = None,
) -> Metric:
    """The metric that the flags ask for. What they leave open follows the kind of shapes.

    Plain coordinates are what the command would ``assume``, or else what they look like.
    """
    for_curves = (
        arguments.closed is not None
        or arguments.resolution is not None
        or arguments.no_rotation
        or arguments.reversal
    )
    if arguments.metric in ("procrustes", "face") and for_curves:
        raise ValueError(
            "--open, --closed, --resolution, --no-rotation and --reversal need --metric elastic"
        )
    name = arguments.metric
    if name is None:
        landmarks = not for_curves and _kind(shapes, assume) == "landmarks"
        name = "procrustes" if landmarks else "elastic"
    if name != "elastic" and (arguments.effort or arguments.sampling):
        raise ValueError("--effort and --sampling need --metric elastic")
    if name == "procrustes":
        return ProcrustesMetric(reflection=arguments.reflection)
    if name == "face":
        if arguments.reflection:
            raise ValueError("--metric face does not take --reflection")
        if shapes.kind not in ("curve_sets", None):
            raise ValueError(f"--metric face needs 3D face scans, not {shapes.kind}")
        return FaceMetric()

    closed = shapes.kind not in ("curves", "curve_sets")
    elastic = ElasticMetric(
        closed=closed if arguments.closed is None else arguments.closed,
        resolution=100 if arguments.resolution is None else arguments.resolution,
        rotation=not arguments.no_rotation,
        reflection=arguments.reflection,
        reversal=arguments.reversal,
        effort=arguments.effort or "normal",
        sampling=arguments.sampling or "farthest",
    )
    return CurveSetMetric(elastic) if shapes.kind == "curve_sets" else elastic


def _kind(shapes: Shapes, assume: str | None) -> str:
    if shapes.kind is not None:
        return shapes.kind
    if len(shapes.shape) != 3:
        return "outlines"
    looks = "landmarks" if _look_like_landmarks(shapes[0]) else "outlines"
    if assume not in (None, looks):
        flag = "--metric procrustes" if looks == "landmarks" else "--closed"
        warnings.warn(
            f"the shapes are taken as {assume}; if they are {looks}, pass {flag}", stacklevel=1
        )
    return assume or looks


def _look_like_landmarks(points: FloatArray) -> bool:
    """Whether the points are few, incomplete or scattered, and not traced along a curve."""
    from scipy.spatial import KDTree

    if len(points) < _FEWEST_TRACED or not np.isfinite(points).all():
        return True
    steps = np.linalg.norm(np.diff(points, axis=0), axis=1)
    # Along a curve, the next point is one of the nearest few.
    return bool(np.mean(steps > 1.001 * KDTree(points).query(points[:-1], [6])[0][:, 0]) > 0.05)


def add_jobs_option(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("-j", "--jobs", type=int, metavar="N", help="threads (default: all)")


def add_scheduler_option(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--scheduler", metavar="ADDRESS", help="a Dask scheduler whose workers do the work"
    )


def show_progress() -> bool:
    return sys.stderr.isatty()
