"""Superimposing and sliding as geomorph does, to repeat the numbers of studies that used it."""

import numpy as np

from shapemetric import _core
from shapemetric.landmarks.semilandmarks import links_along
from shapemetric.metrics.procrustes import ProcrustesMetric
from shapemetric.shapes import Shapes, as_block
from shapemetric.shapes.columns import side_by_side
from shapemetric.support.arrays import IntArray
from shapemetric.support.execution import execution


def superimpose_as_geomorph(
    shapes: Shapes,
    curves: IntArray | None = None,
    surfaces: IntArray | None = None,
    *,
    bending: bool = True,
    passes: int = 9,
    n_jobs: int | None = None,
) -> Shapes:
    """The coordinates of ``gpagen``, with the columns size and log_size from before sliding."""
    metric, block = ProcrustesMetric(), as_block(shapes)
    rows = [] if curves is None else curves.tolist()
    points = [] if surfaces is None else surfaces.tolist()
    sliders, packed = _core.landmarks.Sliders(rows, points), metric._pack(block)
    with execution(n_jobs) as run:
        found = _core.landmarks.superimpose_as_geomorph(packed, sliders, bending, passes, run)
    metric._check_sample(packed, n_jobs)
    sizes = metric._sizes(block, n_jobs)
    return shapes.with_points(
        found.block(),
        kind="landmarks",
        links=links_along(shapes, curves),
        metadata=side_by_side({"size": sizes, "log_size": np.log(sizes)}, shapes.metadata),
    )
