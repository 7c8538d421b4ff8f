"""Shapes as vectors whose Euclidean distances approximate a metric."""

from pathlib import Path
from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, ClassNamePrefixFeaturesOutMixin, TransformerMixin
from sklearn.utils import check_random_state
from sklearn.utils.validation import check_is_fitted

from shapemetric import _core
from shapemetric.estimators.saving import Saveable, wrap_metric
from shapemetric.metrics.base import Metric
from shapemetric.support.arrays import Collection, FloatArray, as_flag, as_integer
from shapemetric.support.execution import execution

__all__ = ["NystromEmbedding"]


class EmbeddingEstimator(Saveable, BaseEstimator):  # type: ignore[misc]
    """What the embedding and the index share: their parameters, and a core that saves itself."""

    _native: Any

    def __init__(
        self,
        metric: Metric,
        *,
        n_references: int = 128,
        n_components: int | None = None,
        random_state: int | np.random.RandomState | np.random.Generator | None = None,
        rough: bool = False,
        n_jobs: int | None = None,
        progress: bool = False,
    ) -> None:
        self.metric = metric
        self.n_references = n_references
        self.n_components = n_components
        self.random_state = random_state
        self.rough = rough
        self.n_jobs = n_jobs
        self.progress = progress

    def _options(self) -> _core.search.EmbeddingOptions:
        """The parameters, checked."""
        if not isinstance(self.metric, Metric):
            raise ValueError(
                f"metric must be a metric such as ElasticMetric(closed=True), not {self.metric!r}"
            )
        return _core.search.EmbeddingOptions(
            as_integer(self.n_references, "n_references", 1),
            0 if self.n_components is None else as_integer(self.n_components, "n_components", 1),
            _seed(self.random_state),
            as_flag(self.rough, "rough"),
        )

    @classmethod
    def _like(cls, native: _core.search.NystromEmbedding) -> Self:
        """An unfitted estimator with the parameters that gave ``native``."""
        return cls(
            wrap_metric(native.metric),
            n_references=native.options.references,
            n_components=native.options.components or None,
            random_state=native.options.seed,
            rough=native.options.rough,
        )

    @staticmethod
    def _take(record: _core.storage.Record, run: _core.Execution) -> Any:
        """The core's object in a saved record."""
        raise NotImplementedError

    def _write(self, path: Path, run: _core.Execution) -> None:
        _core.storage.save(path, self._native, run)

    def __getstate__(self) -> dict[str, Any]:
        state = dict(super().__getstate__())
        if "_native" in state:
            with execution() as run:
                state["_native"] = _core.storage.to_bytes(self._native, run)
        return state

    def __setstate__(self, state: dict[str, Any]) -> None:
        super().__setstate__(dict(state))
        if "_native" in state:
            with execution() as run:
                self._native = self._take(_core.storage.read_bytes(state["_native"], run), run)

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "_native")


class NystromEmbedding(ClassNamePrefixFeaturesOutMixin, TransformerMixin, EmbeddingEstimator):  # type: ignore[misc]
    """Coordinates whose Euclidean distances approximate a metric (Tabia et al. 2013).

    A shape costs one distance to each reference, so embedding a collection is linear in its size.

    Parameters
    ----------
    metric
        Any metric of this library.
    n_references
        How many shapes to compare every other with, at most 4,096. Fewer are taken if no more
        are distinct.
    n_components
        How many coordinates to keep, at most one a reference. By default, one for each positive
        eigenvalue of the kernel 1 - d²/2; any asked for beyond those are zero.
    random_state
        Chooses the references.
    rough
        Compare with the references by the metric's coarse search alone: faster, less accurate.
    n_jobs, progress
        The threads to use, and whether to draw a progress bar.

    Attributes
    ----------
    reference_indices_
        Where each reference stood in the collection that was fitted.
    n_components_
        The number of coordinates.
    eigenvalues_
        The spectrum of the kernel among the references, descending.
    negative_share_
        The share of that spectrum's mass that is negative. At 0 the references' distances come
        back exactly; above it, no Euclidean space can hold them.

    Examples
    --------
    >>> from shapemetric import ElasticMetric
    >>> boxes = [[[0, 0], [width, 0], [width, 1], [0, 1]] for width in (1, 3)]
    >>> metric = ElasticMetric(closed=True)
    >>> a, b = NystromEmbedding(metric).fit_transform(boxes)
    >>> bool(np.isclose(np.linalg.norm(a - b), metric.distance(*boxes)))
    True
    """

    _native: _core.search.NystromEmbedding

    def fit(self, X: Collection, y: object = None) -> Self:
        """Choose the references from ``X``. ``y`` is ignored."""
        options = self._options()
        with execution(self.n_jobs, self.progress, "references") as run:
            prepared = self.metric.core.prepare(self.metric.pack(X), run)
            return self._adopt(
                _core.search.NystromEmbedding(self.metric.core, prepared, options, run)
            )

    def transform(self, X: Collection) -> FloatArray:
        """The coordinates, (len(X), n_components_)."""
        check_is_fitted(self)
        with execution(self.n_jobs, self.progress, "embedding") as run:
            return self._embed(self._native.prepare(self._metric.pack(X), run), run)

    def fit_transform(self, X: Collection, y: object = None) -> FloatArray:
        """``fit`` and then ``transform``, computing no distance twice."""
        options = self._options()
        with execution(self.n_jobs, self.progress, "embedding") as run:
            native, coordinates = _core.search.fit_transform(
                self.metric.core, self.metric.pack(X), options, run
            )
        self._adopt(native)
        return coordinates

    def _embed(self, prepared: _core.PreparedShapes, run: _core.Execution) -> FloatArray:
        """A shape's coordinates are the same to the bit, whichever shapes it comes with."""
        return self._native.transform(prepared, run)

    def _adopt(self, native: _core.search.NystromEmbedding) -> Self:
        self._native = native
        self._metric = self.metric  # set_params may replace self.metric after the fit.
        self.reference_indices_ = np.array(native.reference_indices, dtype=np.int64)
        self.n_components_ = self._n_features_out = native.components
        self.eigenvalues_ = native.eigenvalues
        self.negative_share_ = native.negative_share
        return self

    @staticmethod
    def _take(record: _core.storage.Record, run: _core.Execution) -> _core.search.NystromEmbedding:
        return record.take_embedding(run)

    @classmethod
    def _read(cls, record: _core.storage.Record, run: _core.Execution) -> Self:
        native = cls._take(record, run)
        return cls._like(native)._adopt(native)


def _seed(random_state: object) -> int:
    """An integer is the core's seed itself, so that C++ gives the same references."""
    if isinstance(random_state, np.random.Generator):
        return int(random_state.integers(2**31))
    if random_state is None or isinstance(random_state, np.random.RandomState):
        return int(check_random_state(random_state).randint(2**31 - 1))
    return as_integer(random_state, "random_state", 0, 2**63 - 1)
