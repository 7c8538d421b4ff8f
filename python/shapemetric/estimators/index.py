"""Fast search for the nearest shapes of a large collection."""

from collections.abc import Callable
from typing import Any, Literal, Self, TypeAlias

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.utils.validation import check_is_fitted

from shapemetric import _core
from shapemetric.estimators import index_labels
from shapemetric.estimators.base import arranged
from shapemetric.estimators.embedding import EmbeddingEstimator, NystromEmbedding
from shapemetric.shapes import Shapes
from shapemetric.support.arrays import Collection, FloatArray, IntArray, as_flag, as_integer
from shapemetric.support.execution import execution

__all__ = ["ShapeIndex"]

#: Computes the coordinates of prepared shapes somewhere else, as ``embed_prepared`` would.
Embed: TypeAlias = Callable[[NystromEmbedding, _core.PreparedShapes], FloatArray]


class ShapeIndex(EmbeddingEstimator):
    """Finds candidates in a Nyström embedding and re-ranks them under the exact metric.

    The parameters are those of ``NystromEmbedding``. Any number of threads may search and add at
    once: a search sees all of an ``add`` or none of it.

    Attributes
    ----------
    names_
        The name of each shape; its index as text where it came without one.
    labels_
        An array of the shapes' labels, or None if none has one.
    embedding_
        The fitted ``NystromEmbedding``.

    Examples
    --------
    >>> from shapemetric import ElasticMetric
    >>> boxes = [[[0, 0], [width, 0], [width, 1], [0, 1]] for width in (1, 2, 4, 8)]
    >>> index = ShapeIndex(ElasticMetric(closed=True)).fit(boxes)
    >>> distances, indices = index.search([[[0, 0], [10, 0], [10, 35], [0, 35]]], k=2)
    >>> indices.tolist()
    [[2, 1]]
    """

    _native: _core.search.ShapeIndex
    _columns: dict[str, tuple[int, Any]]

    def fit(self, X: Collection, y: ArrayLike | None = None) -> Self:
        """Choose the references from ``X`` and index it.

        ``y`` holds the labels; ``Shapes`` bring their own, and their names.
        """
        X = arranged(self.metric, X)
        options = self._options(X)
        packed = self.metric.pack(X)
        labels = index_labels.to_core(X, y, len(packed))
        with execution(self.n_jobs, self.progress, "index") as run:
            native = _core.search.ShapeIndex(self.metric.core, packed, labels, options, run)
        return self._adopt(native)

    def add(self, X: Collection, y: ArrayLike | None = None) -> Self:
        """Give ``X`` the next indices. The references stay, so fit on typical shapes."""
        packed = self._pack(X)
        with execution(self.n_jobs, self.progress, "index") as run:
            self._native.add(packed, index_labels.to_core(X, y, len(packed)), run)
        return self

    def search(
        self,
        queries: Collection,
        k: int = 10,
        *,
        rerank: int | Literal["auto"] = "auto",
        diffusion: bool = False,
    ) -> tuple[FloatArray, IntArray]:
        """The ``k`` nearest shapes to each query.

        Parameters
        ----------
        queries
            A collection of shapes; one shape is ``[shape]``.
        k
            If the index holds fewer shapes, the rows end in index -1 at distance infinity.
        rerank
            How many candidates to compare under the exact metric, and never fewer than ``k``.
            "auto" is at least 50 and grows with ``k`` and the collection. With 0 none is, and
            the distances are the embedding's estimates.
        diffusion
            Rank by diffusion over the collection's neighbour graph, which follows chains of
            similar shapes. The distances are still the metric's, so they no longer ascend.

        Returns
        -------
        distances, indices
            Each (len(queries), k), best first.
        """
        if isinstance(rerank, str) and rerank != "auto":
            raise ValueError(f'rerank must be "auto" or an integer, not {rerank!r}')
        count = -1 if isinstance(rerank, str) else as_integer(rerank, "rerank", 0)
        k, diffusion = as_integer(k, "k", 1), as_flag(diffusion, "diffusion")
        packed = self._pack(queries)
        with execution(self.n_jobs, self.progress, "search") as run:
            return self._native.search(packed, k, count, diffusion, run)

    def get_shapes(self, indices: ArrayLike) -> Shapes:
        """Stored shapes as the metric compares them: normalised, and resampled if they are curves.

        They keep their pose, names and labels.
        """
        check_is_fitted(self)
        rows = [as_integer(i, "an index", 0, len(self) - 1) for i in np.ravel(indices)]
        stored = [self._native.shape(i) for i in rows]
        labels, same_points = self.labels_, self.metric_.kind == "landmarks"
        return Shapes(
            [self.metric_.unpack_one(shape) for shape in stored],
            names=[shape.name or str(i) for i, shape in zip(rows, stored, strict=True)],
            labels=None if labels is None else labels[rows],
            kind=self.kind_,
            point_names=self.point_names_ if same_points else None,
            links=self.links_ if same_points else None,
        )

    def __len__(self) -> int:
        return len(self._native) if self.__sklearn_is_fitted__() else 0

    @property
    def names_(self) -> list[str]:
        names: list[str] = self._column(
            "names", lambda: [name or str(i) for i, name in enumerate(self._native.names())]
        )
        return names

    @property
    def labels_(self) -> NDArray[Any] | None:
        labels: NDArray[Any] | None = self._column(
            "labels", lambda: index_labels.from_core(self._native.labels())
        )
        return labels

    def _column(self, name: str, fetch: Callable[[], Any]) -> Any:
        """``fetch()``, kept until the index grows."""
        check_is_fitted(self)
        size = len(self)
        known = self._columns.get(name)
        if known is None or known[0] != size:
            known = self._columns[name] = size, fetch()
        return known[1]

    def _pack(self, X: Collection) -> _core.Shapes:
        X = self.admit(X)
        return self.metric_.pack(X)

    def fit_elsewhere(self, X: Collection, y: ArrayLike | None, embed: Embed) -> Self:
        """``fit``, with the coordinates from ``embed``."""
        shapes = arranged(self.metric, X)
        embedding = NystromEmbedding(**self.get_params(deep=False)).fit(shapes)
        native = _core.search.ShapeIndex(embedding._native)
        _append(native, embedding, shapes, y, embed)
        return self._adopt(native)

    def add_elsewhere(self, X: Collection, y: ArrayLike | None, embed: Embed) -> Self:
        """``add``, with the coordinates from ``embed``."""
        check_is_fitted(self)
        _append(self._native, self.embedding_, X, y, embed)
        return self

    def _adopt(self, native: _core.search.ShapeIndex) -> Self:
        self.embedding_ = NystromEmbedding(**self.get_params(deep=False))._adopt(native.embedding)
        self.metric_, self.origin_ = self.embedding_.metric_, self.embedding_.origin_
        self._columns = {}
        self._native = native
        return self

    def _upgrade(self) -> None:
        self.metric_ = self.embedding_.metric_

    def __getstate__(self) -> dict[str, Any]:
        return super().__getstate__() | {"_columns": {}}

    @staticmethod
    def _take(
        record: _core.storage.Record, run: _core.Execution, own_metric: _core.Metric | None
    ) -> _core.search.ShapeIndex:
        return record.take_index(run, own_metric)

    @classmethod
    def from_record(cls, record: _core.storage.Record, run: _core.Execution) -> Self:
        native = cls._take(record, run, None)
        return cls._like(native.embedding)._adopt(native)


def _append(
    native: _core.search.ShapeIndex,
    embedding: NystromEmbedding,
    X: Collection,
    y: ArrayLike | None,
    embed: Embed,
) -> None:
    prepared = embedding.prepare(X)
    labels = index_labels.to_core(X, y, len(prepared))
    names = [str(name) for name in getattr(X, "names", ())]
    if len(prepared):
        native.append(prepared, embed(embedding, prepared), names, labels)
