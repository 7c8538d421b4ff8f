"""Shapes as vectors whose Euclidean distances approximate a metric."""

from pathlib import Path
from typing import Any, Self

import numpy as np

from shapemetric import _core
from shapemetric.estimators.estimator import ShapeEstimator, ShapeTransformer, arrange_for
from shapemetric.estimators.fields import Fields
from shapemetric.estimators.stored import restore_origin
from shapemetric.metrics.base import Metric
from shapemetric.shapes.origin import Origin
from shapemetric.statistics.vectors import Space
from shapemetric.support.arrays import Collection, FloatArray, as_flag, as_integer
from shapemetric.support.execution import execution
from shapemetric.support.seeds import RandomState, as_seed

__all__ = ["NystromEmbedding"]


class EmbeddingEstimator(ShapeEstimator):
    """What the embedding and the index share: their parameters, and a core that saves itself."""

    _results = ("_native",)
    _is_for_search = False

    _native: Any

    def __init__(
        self,
        metric: Metric,
        *,
        n_references: int = 128,
        n_components: int | None = None,
        random_state: RandomState = None,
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

    def _take_in(self, X: Collection) -> tuple[_core.Shapes, _core.search.EmbeddingOptions]:
        """The checked shapes of a fit, and its options."""
        packed = self.metric._pack(X)
        self.metric._check_sample(packed, self.n_jobs)
        return packed, self._options(self._origin_of(self.metric, X))

    def _options(self, origin: Origin) -> _core.search.EmbeddingOptions:
        """The parameters, checked."""
        return _core.search.EmbeddingOptions(
            as_integer(self.n_references, "n_references", 1),
            0 if self.n_components is None else as_integer(self.n_components, "n_components", 1),
            as_seed(self.random_state),
            as_flag(self.rough, "rough"),
            origin.to_json(),
            self._is_for_search,
        )

    @classmethod
    def _like(cls, native: _core.search.NystromEmbedding, metric: Metric | None = None) -> Self:
        """An unfitted estimator with the parameters that gave ``native``."""
        return cls(
            metric or Metric._from_core(native.metric),
            n_references=native.options.references,
            n_components=native.options.components or None,
            random_state=native.options.seed,
            rough=native.options.rough,
        )

    @staticmethod
    def _take(
        record: _core.storage.Record, run: _core.Execution, own_metric: _core.Metric | None
    ) -> Any:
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
        super().__setstate__(state)
        if "_native" in state:
            with execution() as run:
                record = _core.storage.read_bytes(state["_native"], run)
                self._native = self._take(record, run, self.metric_._core_metric)


class NystromEmbedding(ShapeTransformer, EmbeddingEstimator):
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
        How many coordinates to keep, at most one per reference. By default, one per positive
        eigenvalue of the kernel 1 - d²/2; any asked for beyond those are zero.
    random_state
        Chooses the references.
    rough
        Compare with the references by the metric's cheapest estimate: faster, less accurate.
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

    _saved_as = "NystromEmbedding"

    _native: _core.search.NystromEmbedding

    def fit(self, X: Collection, y: object = None) -> Self:
        """Choose the references from ``X``. ``y`` is ignored."""
        packed, options = self._take_in(arrange_for(self.metric, X))
        core = self.metric._core_metric
        with execution(self.n_jobs, self.progress, "references") as run:
            native = _core.search.NystromEmbedding(core, core.prepare(packed, run), options, run)
        return self._adopt(native)

    def transform(self, X: Collection) -> FloatArray:
        """The coordinates of ``X``, (len(X), n_components_)."""
        prepared = self._prepare(X)
        with execution(self.n_jobs, self.progress, "embedding") as run:
            return self._embed_prepared(prepared, run)

    def fit_transform(self, X: Collection, y: object = None) -> FloatArray:
        """``fit`` and then ``transform`` ``X``, computing no distance twice. ``y`` is ignored."""
        packed, options = self._take_in(arrange_for(self.metric, X))
        core = self.metric._core_metric
        with execution(self.n_jobs, self.progress, "embedding") as run:
            native, coordinates = _core.search.fit_transform(core, packed, options, run)
        self._adopt(native)
        return coordinates

    def _prepare(self, X: Collection) -> _core.PreparedShapes:
        """``X`` as ``_embed_prepared`` takes it, for work that is shared out."""
        X = self._admit(X)
        with execution(self.n_jobs) as run:
            return self._native.prepare(self.metric_._pack(X), run)

    def _embed_prepared(self, prepared: _core.PreparedShapes, run: _core.Execution) -> FloatArray:
        """A shape's coordinates are the same to the bit, whichever shapes it comes with."""
        return self._native.transform(prepared, run)

    def _adopt(self, native: _core.search.NystromEmbedding) -> Self:
        self._native = native
        self.metric_, self.origin_ = self.metric, restore_origin(native.options.origin)
        self.reference_indices_ = np.array(native.reference_indices, dtype=np.int64)
        self.n_components_ = self._n_features_out = native.components
        self.eigenvalues_ = native.eigenvalues
        self.negative_share_ = native.negative_share
        return self

    @staticmethod
    def _take(
        record: _core.storage.Record, run: _core.Execution, own_metric: _core.Metric | None
    ) -> _core.search.NystromEmbedding:
        return record.take_embedding(run, own_metric)

    @classmethod
    def _from_record(cls, record: _core.storage.Record, run: _core.Execution) -> Self:
        native = cls._take(record, run, None)
        return cls._like(native)._adopt(native)

    @classmethod
    def _of(cls, space: Space) -> Self:
        """The embedding that gave the vectors of ``space``, for placing new shapes among them."""
        if space.embedding is None:
            raise ValueError(f"the {space.name} space has no embedding")
        return cls._like(space.embedding, space.sample.metric)._adopt(space.embedding)

    def _to_fields(self) -> Fields:
        """As a part of a model, its one field is its record, which only the core can write."""
        with execution() as run:
            return {"record": np.frombuffer(_core.storage.to_bytes(self._native, run), np.uint8)}

    @classmethod
    def _from_fields(cls, fields: Fields) -> Self:
        with execution() as run:
            return cls._from_record(_core.storage.read_bytes(fields["record"].tobytes(), run), run)
