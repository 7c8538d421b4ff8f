"""Shapes as the rows of a table, which is what every test works on."""

import warnings
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Literal, TypeAlias

import numpy as np
import pandas as pd

from shapemetric import _core
from shapemetric._core import NotSupportedError
from shapemetric.metrics.base import Metric
from shapemetric.metrics.packing import as_shapes
from shapemetric.shapes import ShapeArray, Shapes, identity_of
from shapemetric.statistics.geometry import sizes_of
from shapemetric.support.arrays import Collection, FloatArray, as_numbers, describe
from shapemetric.support.execution import execution

SpaceName: TypeAlias = Literal["auto", "tangent", "embedding"]

# This many shapes decide whether one tangent space can hold a sample.
_PILOT = 24
# It can if it stretches their distances by no more than this.
_MOST_STRETCH = 1.15
# The tangent vectors of more curves than this take too much memory.
_MOST_CURVES = 5000
# Larger samples are embedded by the metric's coarse distance, which finds effects as well.
_MOST_EXACT = 256
_REFERENCES = 128
# Shapes have size 1, so a variance below this is rounding.
_LEAST_VARIANCE = 1e-22


@dataclass(frozen=True)
class Sample:
    """What the user gave: shapes and their metric, or plain numbers."""

    metric: Metric | None
    #: None for plain numbers, unless they came as ``Shapes``.
    shapes: Shapes | None
    #: The plain numbers, with one specimen along the first axis.
    numbers: FloatArray | None
    #: None if the specimens have only their positions.
    names: list[str] | None
    n_jobs: int | None
    progress: bool

    @staticmethod
    def of(metric: Metric | None, X: Any, n_jobs: int | None, progress: bool) -> "Sample":
        if metric is not None and not isinstance(metric, Metric):
            raise ValueError(f"metric must be a Metric, not {type(metric).__name__}")
        if metric is None:
            shapes, numbers = identity_of(X), as_numbers(X, "with metric=None, X")
            if numbers.ndim == 0 or numbers.size == 0:
                raise ValueError(f"X must hold one row per specimen, not {numbers.shape}")
        else:
            shapes, numbers = shapes_for(metric, X), None
        names = None if shapes is None else shapes.names
        if isinstance(X, pd.DataFrame | pd.Series) and X.index.dtype.kind not in "iu":
            names = [str(name) for name in X.index]
        if names is not None and names == [str(i) for i in range(len(names))]:
            names = None
        sample = Sample(metric, shapes, numbers, names, n_jobs, progress)
        if numbers is not None:
            for i in np.flatnonzero(~np.isfinite(numbers.reshape(len(numbers), -1)).all(axis=1)):
                raise ValueError(f"{sample.describe(i)} has a missing or infinite value in X")
        if not len(sample):
            raise ValueError("there are no shapes")
        return sample

    def __len__(self) -> int:
        return len(self.numbers if self.numbers is not None else self.shapes or ())

    def describe(self, index: int | np.integer[Any]) -> str:
        return describe(int(index), self.names[index] if self.names else "")

    @property
    def index(self) -> "pd.Index[Any]":
        return pd.RangeIndex(len(self)) if self.names is None else pd.Index(self.names, name="name")

    def space(self, name: SpaceName = "auto") -> "Space":
        if name not in ("auto", "tangent", "embedding"):
            raise ValueError(f"space must be 'auto', 'tangent' or 'embedding', not {name!r}")
        if self.metric is None or self.shapes is None:
            rows = np.reshape(np.asarray(self.numbers), (len(self), -1))
            space = Space("coordinates", rows, self)
        elif name == "tangent" or (name == "auto" and self._fits_tangent(self.metric, self.shapes)):
            options: dict[str, Any] = {"n_jobs": self.n_jobs, "progress": self.progress}
            block = as_block(self.shapes)
            mean = self.metric.mean(block, **options).points
            space = Space("tangent", self.metric.to_tangent(mean, block, **options), self, mean)
        else:
            space = Space("embedding", self._embedded(self.metric, self.shapes), self)
        least = _LEAST_VARIANCE if space.name == "tangent" else 0
        if np.sum(np.ptp(space.vectors, axis=0) ** 2) <= least:
            raise ValueError("the shapes are all the same, so there is nothing to test")
        return space

    def _fits_tangent(self, metric: Metric, shapes: Shapes) -> bool:
        """Whether the metric has tangent spaces, and one of them keeps these shapes' distances."""
        if type(metric).distance is not Metric.distance:
            return False
        if metric.kind == "landmarks":
            return True
        if len(shapes) > _MOST_CURVES:
            return False
        from scipy.spatial.distance import pdist, squareform

        pilot = shapes[np.unique(np.linspace(0, len(shapes) - 1, _PILOT).astype(int))]
        distances = metric.pairwise(pilot, n_jobs=self.n_jobs)
        try:
            with warnings.catch_warnings(action="ignore"):
                base = metric.mean(pilot, n_jobs=self.n_jobs).points
        except NotSupportedError:
            return False
        stretched = pdist(metric.to_tangent(base, pilot, n_jobs=self.n_jobs))
        return bool(stretched.sum() <= _MOST_STRETCH * squareform(distances).sum())

    def _embedded(self, metric: Metric, shapes: Shapes) -> FloatArray:
        # One seed for all calls, so that only p and z depend on random_state.
        options = _core.search.EmbeddingOptions(_REFERENCES, 0, 0, len(shapes) > _MOST_EXACT, "")
        with execution(self.n_jobs, self.progress, "embedding") as run:
            return _core.search.fit_transform(metric.core, metric.pack(shapes), options, run)[1]

    @cached_property
    def sizes(self) -> FloatArray | None:
        """What normalising removes: centroid size, a curve's length, or a set's average length."""
        if self.metric is None or self.shapes is None:
            return None
        kind = self.metric.part_kind or self.shapes.kind
        whole = len(self.shapes.shape) > 1
        blocks = [self.shapes.to_array()] if whole else [shape[None] for shape in self.shapes]
        sizes = np.concatenate([sizes_of(block, kind) for block in blocks])
        if not (sizes > 0).all():  # the metric says what is wrong with such a shape
            with execution(self.n_jobs) as run:
                self.metric.core.prepare(self.metric.pack(self.shapes), run)
        return sizes


@dataclass(frozen=True)
class Space:
    """One vector per specimen. Their Euclidean distances stand for the metric's."""

    #: "tangent", "embedding" or, for plain numbers, "coordinates".
    name: str
    vectors: FloatArray
    sample: Sample
    #: The shape at which a tangent space is taken.
    base: FloatArray | None = None

    def drawable(self) -> "Space":
        """This space or, since an embedding does not lead back to shapes, the tangent space."""
        return self.sample.space("tangent") if self.name == "embedding" else self

    def points(self, vectors: FloatArray) -> FloatArray:
        """The shapes, or the plain numbers, that vectors of a drawable space stand for."""
        if self.sample.metric is None or self.base is None:
            return vectors.reshape(len(vectors), *np.asarray(self.sample.numbers).shape[1:])
        return self.sample.metric.from_tangent(self.base, vectors)

    def shapes(self, vectors: FloatArray, names: Sequence[object], **more: Any) -> Any:
        """The same as ``Shapes`` with these names. Plain numbers stay an array."""
        points, like = self.points(vectors), self.sample.shapes
        if self.sample.metric is None or like is None:
            return points
        kind = self.sample.metric.kind or like.kind
        if kind == "landmarks":
            more |= {"point_names": like.point_names, "links": like.links}
        return Shapes(points, names=names, kind=kind, **more)


def as_block(shapes: Shapes) -> Collection:
    """The shapes as one array with their names, if they make one. A metric takes that faster."""
    if len(shapes.shape) == 1:
        return shapes
    block = shapes.to_array().view(ShapeArray)
    block.shapes = shapes
    return block


def shapes_for(metric: Metric, X: Any) -> Shapes:
    """Any collection that the metric takes, with its landmarks in the metric's order."""
    if (named := identity_of(X)) is not None or (isinstance(X, np.ndarray) and X.ndim == 3):
        arranged = metric.arrange(X if named is None else named)
        return arranged if isinstance(arranged, Shapes) else Shapes(arranged)
    return as_shapes(X)
