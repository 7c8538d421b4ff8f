"""The interface that every metric offers, and that everything else is written against."""

import os
import warnings
from abc import ABC, abstractmethod
from collections.abc import Iterable
from functools import partial
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike

from shapemetric import _core
from shapemetric.metrics.results import MeanShape
from shapemetric.support.arrays import (
    Collection,
    FloatArray,
    as_integer,
    as_numbers,
    as_points,
    describe,
)
from shapemetric.support.execution import execution, interruptible


def warn_not_converged(what: str, iterations: int, cause: str = "") -> None:
    """Give scikit-learn's ``ConvergenceWarning``, attributed to the caller's caller."""
    from sklearn.exceptions import ConvergenceWarning

    message = f"{what} did not converge in {iterations} iterations"
    warnings.warn(f"{message}: {cause}" if cause else message, ConvergenceWarning, stacklevel=3)


class Metric(ABC):
    """A distance between shapes. Metrics are immutable, hashable and picklable.

    A shape is an array (points, dim). A collection is an array (n, points, dim), a ragged
    sequence of shapes, or ``Shapes``. Bad input raises a ``ValueError`` that names the shape.
    """

    _native: _core.Metric

    def __init__(self, native: _core.Metric) -> None:
        object.__setattr__(self, "_native", native)

    @property
    def core(self) -> _core.Metric:
        return self._native

    def distance(self, a: ArrayLike, b: ArrayLike) -> float:
        """The distance between two shapes."""
        return self._native.distance(self.pack_one(a, 0), self.pack_one(b, 1))

    @abstractmethod
    def align(self, a: ArrayLike, b: ArrayLike) -> Any:
        """The match of ``b`` to ``a`` that attains the distance."""

    def pairwise(
        self,
        X: Collection,
        Y: Collection | None = None,
        *,
        n_jobs: int | None = None,
        progress: bool = False,
    ) -> FloatArray:
        """The distances (len(X), len(Y)) between two collections, or within ``X``."""
        with execution(n_jobs, progress, "distances") as run:
            if Y is None:
                return self._native.pairwise(self.pack(X), run)
            return self._native.pairwise(self.pack(X), self.pack(Y), run)

    def geodesic(self, a: ArrayLike, b: ArrayLike, steps: int = 7) -> FloatArray:
        """(steps, points, dim): shapes along the shortest path, both ends included."""
        ends = self.pack_one(a, 0), self.pack_one(b, 1)
        count = as_integer(steps, "steps", 2, 10_000)
        return interruptible(lambda: self.unpack(self._native.geodesic(*ends, count)))

    def mean(
        self, X: Collection, *, n_jobs: int | None = None, progress: bool = False
    ) -> MeanShape:
        """The shape with the least sum of squared distances to ``X``."""
        with execution(n_jobs, progress, "mean") as run:
            mean = self._native.mean(self.pack(X), run)
        if not mean.converged:
            warn_not_converged("the mean shape", mean.iterations)
        return MeanShape(
            self.unpack_one(_core.Shape(mean.points, offsets=mean.offsets)),
            mean.variance,
            mean.iterations,
            mean.converged,
            interruptible(lambda: self.unpack(mean.aligned)),
            mean.sizes.copy(),
        )

    def to_tangent(
        self, base: ArrayLike, X: Collection, *, n_jobs: int | None = None, progress: bool = False
    ) -> FloatArray:
        """(len(X), coordinates): each shape as a vector in the tangent space at ``base``.

        Euclidean distances between the rows approximate the metric near ``base``.
        """
        with execution(n_jobs, progress, "tangent vectors") as run:
            return self._native.to_tangent(self.pack_one(base, 0), self.pack(X), run)

    def from_tangent(self, base: ArrayLike, vectors: ArrayLike) -> FloatArray:
        """(len(vectors), points, dim): the shapes that tangent vectors at ``base`` lead to."""
        rows = as_numbers(vectors, "vectors")
        if rows.ndim != 2 or len(rows) == 0:
            raise ValueError(f"vectors must be an array (n, coordinates), not {rows.shape}")
        with execution() as run:
            return self.unpack(self._native.from_tangent(self.pack_one(base, 0), rows, run))

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write one file that ``shapemetric.load`` reads."""
        from shapemetric.estimators.saving import save_metric

        save_metric(self, path)

    # Between Python's arrays and the core's shapes. A metric on other shapes overrides the _one
    # methods.

    def pack_one(self, shape: ArrayLike, index: int, name: str = "") -> _core.Shape:
        return _core.Shape(as_points(shape, describe(index, name)), name)

    def unpack_one(self, shape: _core.Shape) -> FloatArray:
        return shape.points

    def pack(self, X: Collection | _core.Shapes) -> _core.Shapes:
        if isinstance(X, _core.Shapes):
            return X
        if not isinstance(X, Iterable) or isinstance(X, str | bytes):
            raise ValueError(f"expected a collection of shapes, not {type(X).__name__}")
        if isinstance(X, np.ndarray) and X.ndim == 3 and self._packs_blocks():
            return _core.Shapes(as_numbers(X, "the collection"), [])
        names = getattr(X, "names", None)
        packed = _core.Shapes()
        for index, shape in enumerate(X):
            packed.append(self.pack_one(shape, index, "" if names is None else str(names[index])))
        return packed

    def _packs_blocks(self) -> bool:
        return type(self).pack_one is Metric.pack_one

    def unpack(self, shapes: _core.Shapes) -> FloatArray:
        first = self.unpack_one(shapes[0])
        return shapes.block().reshape(len(shapes), *first.shape)

    # Value semantics, all from the constructor's arguments.

    @abstractmethod
    def _arguments(self) -> dict[str, Any]:
        """The keyword arguments that build an equal metric."""

    def _key(self) -> tuple[Any, ...]:
        values = self._arguments().values()
        return type(self), *(v.tobytes() if isinstance(v, np.ndarray) else v for v in values)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Metric) and self._key() == other._key()

    def __hash__(self) -> int:
        return hash(self._key())

    def __repr__(self) -> str:
        shown = (
            f"{name}=<array {value.shape}>" if isinstance(value, np.ndarray) else f"{name}={value}"
            for name, value in self._arguments().items()
        )
        return f"{type(self).__name__}({', '.join(shown)})"

    def __reduce__(self) -> tuple[Any, ...]:
        return partial(type(self), **self._arguments()), ()

    def __deepcopy__(self, memo: object) -> Self:
        return self

    def __setattr__(self, name: str, value: object) -> None:
        raise AttributeError(f"{type(self).__name__} is immutable; make a new one")

    def __delattr__(self, name: str) -> None:
        self.__setattr__(name, None)
