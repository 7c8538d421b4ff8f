"""The interface that every metric offers, and that everything else is written against."""

from collections.abc import Iterable
from typing import Any, Literal

import numpy as np
from numpy.typing import ArrayLike

from shapemetric import _core
from shapemetric._core import NotSupportedError
from shapemetric.metrics.packing import kind_number, pack_any, unpack_any
from shapemetric.metrics.parameters import MetricValue
from shapemetric.metrics.results import Alignment, MeanShape
from shapemetric.shapes import KINDS, ShapeArray, Shapes, as_block, identity_of
from shapemetric.shapes.further_rings import rings_of, with_rings
from shapemetric.shapes.origin import Origin
from shapemetric.support.arrays import (
    Collection,
    FloatArray,
    as_integer,
    as_numbers,
    as_points,
    describe,
)
from shapemetric.support.execution import execution
from shapemetric.support.files import FilePath, naming
from shapemetric.support.notices import notify


def warn_not_converged(what: str, iterations: int, cause: str = "") -> None:
    """Give a notice that is also scikit-learn's ``ConvergenceWarning``."""
    from shapemetric.support.convergence import NotConvergedWarning

    message = f"{what} did not converge in {iterations} iterations"
    notify(f"{message}: {cause}" if cause else message, NotConvergedWarning)


def marks_incomparable(incomparable: object) -> bool:
    """The ``incomparable`` argument of ``pairwise``, as the core takes it."""
    if incomparable not in ("raise", "inf"):
        raise ValueError(f"incomparable must be 'raise' or 'inf', not {incomparable!r}")
    return incomparable == "inf"


class Metric(MetricValue):
    """A distance between shapes. The library's metrics are immutable, hashable and picklable.

    A shape is an array (points, dim). A collection is an array (n, points, dim), a ragged
    sequence of shapes, or ``Shapes``. Bad input raises a ``ValueError`` that names the shape.

    A subclass needs only ``distance``, which must be symmetric. ``pairwise``, the embedding, the
    index, the classifiers and the tests then call it. Whatever else it does not define raises
    ``NotSupportedError``, or comes from the library's metric that it derives from.

    Examples
    --------
    >>> class Extent(Metric):
    ...     def distance(self, a, b):
    ...         return abs(np.ptp(a) - np.ptp(b))
    >>> Extent().pairwise([[[0, 0], [1, 1]], [[0, 0], [2, 1], [3, 3]]]).tolist()
    [[0.0, 2.0], [2.0, 0.0]]
    """

    #: Whether a shape's holes and further parts count.
    _compares_rings = False

    @property
    def kind(self) -> str | None:
        """What it compares: "landmarks", "outlines", "curves", "curve_sets", or None for any."""
        return None if self._native is None else (None, *KINDS)[self._native.shape_kind]

    @property
    def part_kind(self) -> str | None:
        """For curve sets, the kind of their curves. Otherwise ``kind``."""
        return self.kind

    def distance(self, a: ArrayLike, b: ArrayLike) -> float:
        """The distance between the shapes ``a`` and ``b``."""
        return self._offering("distances").distance(self._pack_one(a, 0), self._pack_one(b, 1))

    def align(self, a: ArrayLike, b: ArrayLike) -> Any:
        """The ``Alignment`` of ``b`` to ``a`` that attains the distance.

        ``CurveSetMetric`` matches each curve on its own, and gives a list of them, with ``None``
        where either shape lacks the curve.
        """
        native, first = self._offering("alignments"), self._pack_one(a, 0)
        match = native.align(first, self._pack_one(b, 1))
        if match.parts:
            return [None if part is None else Alignment._from_core(part) for part in match.parts]
        # An outline's offsets mark its further rings, which are not matched.
        return Alignment._from_core(match, 0 if self.kind == "outlines" else len(first.offsets[1:]))

    def assemble(self, shape: ArrayLike, like: ArrayLike) -> FloatArray:
        """``shape``, moved, turned and scaled so that it lies on ``like``."""
        match, points = self.align(like, shape), self._unpack_one(self._pack_one(shape, 0))
        outline, *rings = (
            match.scale * ring @ match.rotation.T + match.translation
            for ring in (points, *rings_of(shape))
        )
        return with_rings(outline, rings)

    def pairwise(
        self,
        X: Collection,
        Y: Collection | None = None,
        *,
        incomparable: Literal["raise", "inf"] = "raise",
        n_jobs: int | None = None,
        progress: bool = False,
    ) -> FloatArray:
        """The distances (len(X), len(Y)) between two collections, or within ``X``.

        Parameters
        ----------
        X, Y
            Collections of shapes. Where both name their landmarks, those are matched by name.
        incomparable
            For a pair that has no distance, such as two partial faces with no curve in common:
            "raise" names the two shapes in a ``ValueError``, and "inf" gives infinity.
        n_jobs, progress
            The threads to use, and whether to draw a progress bar.
        """
        mark = marks_incomparable(incomparable)
        with execution(n_jobs, progress, "distances") as run:
            if Y is None:
                return self._core_metric.pairwise(self._pack(X), run, mark)
            columns = self._pack(Origin.of(X).admit(Y, "the first collection's"))
            return self._core_metric.pairwise(self._pack(X), columns, run, mark)

    def geodesic(self, a: ArrayLike, b: ArrayLike, steps: int = 7) -> FloatArray:
        """(steps, points, dim): shapes along the shortest path from ``a`` to ``b``, with both."""
        native, ends = self._offering("geodesics"), (self._pack_one(a, 0), self._pack_one(b, 1))
        count = as_integer(steps, "steps", 2, 10_000)
        with execution() as run:
            return self._unpack(native.geodesic(*ends, count, run))

    def mean(
        self, X: Collection, *, n_jobs: int | None = None, progress: bool = False
    ) -> MeanShape:
        """The shape with the least sum of squared distances to a sample.

        Parameters
        ----------
        X
            The sample. Given ``Shapes``, the result's ``aligned`` keeps their names and labels.
        n_jobs, progress
            The threads to use, and whether to draw a progress bar.
        """
        native, X = self._offering("means"), self._arrange(X)
        shapes = self._pack(X)
        with execution(n_jobs, progress, "mean") as run:
            mean = native.mean(shapes, run)
        if not mean.converged:
            warn_not_converged("the mean shape", mean.iterations)
        self._check_sample(shapes, n_jobs)
        aligned = self._unpack(mean.aligned)
        if (sample := identity_of(X)) is not None:
            kind = sample.kind or self.kind
            aligned = ShapeArray.of(aligned, sample, unit=None, kind=kind, rings=None)
        return MeanShape(
            self._unpack_one(_core.Shape(mean.points, offsets=mean.offsets)),
            mean.variance,
            mean.iterations,
            mean.converged,
            aligned,
            mean.sizes.copy(),
        )

    def to_tangent(
        self, base: ArrayLike, X: Collection, *, n_jobs: int | None = None, progress: bool = False
    ) -> FloatArray:
        """(len(X), coordinates): each shape as a vector in a tangent space.

        Euclidean distances between the rows approximate the metric near ``base``.

        Parameters
        ----------
        base
            The shape at which the tangent space is taken, usually the mean.
        X
            The shapes, with their landmarks in the order of ``base``.
        n_jobs, progress
            The threads to use, and whether to draw a progress bar.
        """
        native = self._offering("tangent spaces")
        with execution(n_jobs, progress, "tangent vectors") as run:
            return native.to_tangent(self._pack_one(base, 0), self._pack(X), run)

    def from_tangent(self, base: ArrayLike, vectors: ArrayLike) -> FloatArray:
        """(len(vectors), points, dim): the shapes that tangent ``vectors`` at ``base`` lead to."""
        native, rows = self._offering("tangent spaces"), as_numbers(vectors, "vectors")
        if rows.ndim != 2 or len(rows) == 0:
            raise ValueError(f"vectors must be an array (n, coordinates), not {rows.shape}")
        with execution() as run:
            return self._unpack(native.from_tangent(self._pack_one(base, 0), rows, run))

    def save(self, path: FilePath) -> None:
        """Write one file, at ``path``, that ``shapemetric.load`` reads."""
        with naming(path) as file, execution() as run:
            _core.storage.save(file, self._core_metric, run)

    # For the library's own layers, and for whoever adds a metric to it.

    @property
    def _core_metric(self) -> _core.Metric:
        """The core's metric that measures as ``distance`` does."""
        if type(self).distance is Metric.distance:
            return self._offering("distances")
        return self._calling_python(self.kind)

    def _calling_python(self, kind: str | None) -> _core.Metric:
        """A metric of the core that calls this one's ``distance``, on shapes of this ``kind``."""
        return _core.PythonMetric(
            lambda a, b: float(self.distance(unpack_any(a), unpack_any(b))), kind_number(kind)
        )

    def _sizes(self, X: Collection, n_jobs: int | None = None) -> FloatArray:
        """(len(X),): each shape's size, as in ``MeanShape.sizes``. NaN where it has none."""
        native = self._native or self._calling_python(self.kind or getattr(X, "kind", None))
        if isinstance(X, Shapes):
            X = as_block(X)  # Packing shape by shape would take longer than measuring.
        with execution(n_jobs) as run:
            return native.sizes(self._pack(X), run)

    def _fingerprints(self, X: Collection, n_jobs: int | None) -> FloatArray:
        """A few numbers per shape, by which ``match_fingerprints`` knows it again in any pose."""
        with execution(n_jobs) as run:
            return _core.landmarks.fingerprints_of(self._pack(X), run)

    def _offering(self, what: str) -> _core.Metric:
        if self._native is None:
            raise NotSupportedError(f"{what} are not supported by {type(self).__name__}")
        return self._native

    def _check_sample(
        self, shapes: _core.Shapes, n_jobs: int | None, hand: dict[str, Any] | None = None
    ) -> None:
        """Object to valid shapes that do not go with the rest, or with an earlier ``hand``."""

    def _refuse_training_shapes(self, X: Collection, n_jobs: int | None) -> None:
        """Refuse a test of shapes that this metric was learned from."""

    def _unlearned(self) -> "Metric":
        """This metric, without anything that it learned from labels."""
        return self

    def _hand_of(self, X: Collection, n_jobs: int | None) -> dict[str, Any] | None:
        """What ``_check_sample`` needs to know the mirror images of ``X``, as plain values."""
        return None

    def _arrange(self, X: Collection) -> Collection:
        """``X``, with its named landmarks in the order that the metric's parameters are for."""
        return X

    def _pack_one(self, shape: ArrayLike, index: int, name: str = "") -> _core.Shape:
        """One shape for the core. Errors call it ``name``, or else by its ``index``."""
        if self._native is None:
            return pack_any(shape, index, name)
        return _core.Shape(as_points(shape, describe(index, name)), name)

    def _unpack_one(self, shape: _core.Shape) -> FloatArray:
        return unpack_any(shape)

    def _pack(self, X: Collection) -> _core.Shapes:
        """A collection for the core."""
        if not isinstance(X, Iterable) or isinstance(X, str | bytes):
            raise ValueError(f"expected a collection of shapes, not {type(X).__name__}")
        X = self._arrange(X)
        names = list(map(str, given)) if (given := getattr(X, "names", None)) is not None else []
        if isinstance(X, np.ndarray) and X.ndim == 3 and self.kind != "curve_sets":
            return _core.Shapes(as_numbers(X, "the collection"), names)
        packed = _core.Shapes()
        for index, shape in enumerate(X):
            packed.append(self._pack_one(shape, index, names[index] if names else ""))
        return packed

    def _unpack(self, shapes: _core.Shapes) -> FloatArray:
        first = self._unpack_one(shapes[0])
        return shapes.block().reshape(len(shapes), *first.shape)


def check_metric(metric: object) -> Metric:
    """``metric``, if it is one."""
    if isinstance(metric, Metric):
        return metric
    given = f"the class {metric.__name__}" if isinstance(metric, type) else type(metric).__name__
    is_function = callable(metric) and not isinstance(metric, type)
    raise ValueError(
        "metric must be a Metric, such as ElasticMetric(closed=True) or ProcrustesMetric(), "
        f"not {given}" + ("; CustomMetric makes one of a function" if is_function else "")
    )
