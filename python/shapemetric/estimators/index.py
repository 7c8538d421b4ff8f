"""Fast search for the nearest shapes of a large collection."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any, Literal, Self, TypeAlias

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.utils.validation import check_is_fitted

from shapemetric import _core
from shapemetric.estimators import index_columns, index_filters
from shapemetric.estimators.embedding import EmbeddingEstimator, NystromEmbedding
from shapemetric.estimators.estimator import arrange_for
from shapemetric.metrics.packing import as_shapes
from shapemetric.shapes import Shapes, identity_of
from shapemetric.shapes.columns import Columns
from shapemetric.support.arrays import (
    Collection,
    FloatArray,
    IntArray,
    as_flag,
    as_integer,
    as_real,
)
from shapemetric.support.execution import execution
from shapemetric.support.files import FilePath, naming
from shapemetric.support.notices import notify
from shapemetric.support.wording import listing

__all__ = ["ShapeIndex"]

#: Computes the coordinates of prepared shapes on a cluster, with the same result as here.
Embed: TypeAlias = Callable[[NystromEmbedding, _core.PreparedShapes], FloatArray]


class ShapeIndex(EmbeddingEstimator):
    """Finds candidates in a Nyström embedding, and ranks the best under the exact metric.

    Shapes are numbered from 0 as they are added, and keep that index when others are removed.
    ``len`` counts those that remain. Any number of threads may search, add and remove at once: a
    search sees all of a change or none of it.

    Parameters
    ----------
    metric
        The distance that hits are ranked by.
    n_references
        How many shapes every other, and every query, is compared with to embed it.
    n_components
        How many coordinates to keep. By default, one for each positive eigenvalue, and for curves
        at most 48.
    random_state
        Chooses the references.
    rough
        Embed by the metric's cheapest estimate: faster to build, with poorer coordinates.
    n_jobs, progress
        The threads to use, and whether to draw a progress bar.

    Attributes
    ----------
    names_
        The name of each shape; its index as text where it came without one.
    labels_
        An array of the shapes' labels, or None if none has one.
    metadata_
        A dict of arrays: the metadata and the sources of the ``Shapes`` that were indexed. Like
        ``names_`` and ``labels_``, each has a place for every index, which is blank once the
        shape is removed.
    removed_
        The indices of the removed shapes.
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

    _is_for_search = True

    _native: _core.search.ShapeIndex
    _columns: dict[str, tuple[object, Any]]
    embedding_: NystromEmbedding

    def fit(self, X: Collection, y: ArrayLike | None = None) -> Self:
        """Choose the references from ``X`` and index it.

        ``y`` holds the labels; ``Shapes`` bring their own, with their names and metadata.
        """
        X = arrange_for(self.metric, X)
        packed, options = self._take_in(X)
        labels = index_columns.labels_to_core(X, y, len(packed))
        metadata = index_columns.metadata_to_core(X)
        with execution(self.n_jobs, self.progress, "index") as run:
            core = self.metric._core_metric
            native = _core.search.ShapeIndex(core, packed, labels, options, run, metadata)
        return self._adopt(native)

    def add(self, X: Collection, y: ArrayLike | None = None) -> Self:
        """Give ``X``, with the labels ``y`` or its own, the next indices.

        The references stay, unless the index was fitted on fewer shapes than ``n_references`` and
        now outgrows them: then it refits itself. Warns of names that the index already holds.
        """
        return self._add(X, y, None)

    def remove(self, indices: ArrayLike) -> Self:
        """Take shapes out, by their ``indices`` or their names. The others keep their indices.

        A name removes every shape that has it. One that is not there raises ``ValueError``, and
        nothing is removed. ``save(path, compact=True)`` gives the space back.
        """
        check_is_fitted(self)
        given = np.ravel(np.asarray(indices, dtype=object)).tolist()
        if _are_names(given):
            found = self._find(given)
            if shared := [name for name, rows in found.items() if len(rows) > 1]:
                notify(f"several shapes are named {listing(shared)}, and all are removed")
            given = [row for rows in found.values() for row in rows]
        self._native.remove(self._check_indices(given))
        return self

    def refit(self) -> Self:
        """Choose new references from the stored shapes, by the current parameters.

        Every shape keeps its index. This takes as long as a fit, and holds the shapes in memory.
        No other thread may add or remove meanwhile.
        """
        check_is_fitted(self)
        if self.metric != self.metric_:
            raise ValueError("refit cannot change the metric, which prepared the stored shapes")
        options = self._options(self.origin_)
        with execution(self.n_jobs, self.progress, "index") as run:
            native = self._native.refitted(options, run)
        return self._adopt(native)

    def search(
        self,
        queries: Collection | Sequence[str],
        k: int | None = None,
        *,
        rerank: int | Literal["auto"] = "auto",
        diffusion: bool = False,
        where: ArrayLike | Mapping[str, Any] | None = None,
        within: float | None = None,
        partial: bool = False,
    ) -> tuple[FloatArray, IntArray]:
        """The nearest shapes to each query.

        Parameters
        ----------
        queries
            A collection of shapes, or a list of the names of stored ones. One shape is ``[shape]``.
        k
            The most hits per query. By default 10, or with ``within`` all of them.
        rerank
            How many candidates to compare under the exact metric, and never fewer than ``k``.
            "auto" takes as many as each query needs. With 0 the distances of curves are
            estimates, most within a few percent. Other metrics measure the embedding's nearest.
        diffusion
            Rank by diffusion over the collection's neighbour graph, which follows chains of
            similar shapes. The distances are still the metric's, so they no longer ascend.
        where
            Search only some shapes: a boolean for each index, or ``{column: value or list}``,
            all of which must hold. A column is one of ``metadata_``, "label" or "name". A value
            may be a range of numbers or dates, such as ``slice(100, 200)``. Both ends count.
        within
            Return only hits at most this far away.
        partial
            The queries are open fragments of closed outlines. The time grows in proportion to the
            collection.

        Returns
        -------
        distances, indices
            Each (len(queries), k), best first. A row with fewer hits ends in index -1 at distance
            infinity. A shape that cannot be compared with the query comes last, at infinity.
        """
        check_is_fitted(self)
        if isinstance(rerank, str) and rerank != "auto":
            raise ValueError(f'rerank must be "auto" or an integer, not {rerank!r}')
        by_default = 10 if within is None else _core.search.ShapeIndex.ALL
        k, partial = by_default if k is None else as_integer(k, "k", 1), as_flag(partial, "partial")
        options = _core.search.SearchOptions(
            -1 if isinstance(rerank, str) else as_integer(rerank, "rerank", 0),
            as_flag(diffusion, "diffusion"),
            self._mask(where),
            np.inf if within is None else as_real(within, "within"),
            partial,
        )
        with execution(self.n_jobs, self.progress, "search") as run:
            if _are_names(queries):
                return self._native.search_stored(self.find(queries), k, options, run)
            # A fragment is not of the collection's kind, and may have been read as either.
            packed = self.metric_._pack(queries if partial else self._admit(queries))
            return self._native.search(packed, k, options, run)

    def find(self, names: Iterable[str]) -> list[int]:
        """The index of each of the ``names``. Each must belong to exactly one shape."""
        check_is_fitted(self)
        wanted = [names] if isinstance(names, str) else list(map(str, names))
        found = self._find(wanted)
        for name, rows in found.items():
            if len(rows) > 1:
                raise ValueError(f"{len(rows)} shapes are named '{name}': {listing(rows)}")
        return [found[name][0] for name in wanted]

    def get_shapes(self, indices: ArrayLike) -> Shapes:
        """Stored shapes as the metric compares them: normalised, and resampled if they are curves.

        They keep their pose, names, labels and metadata. Unlike ``names_`` and ``metadata_``, this
        reads nothing but the shapes at ``indices``.
        """
        check_is_fitted(self)
        rows = self._check_indices(np.ravel(indices))
        stored = [self._native.shape(i) for i in rows]
        columns, sources = index_columns.columns_from_core(self._native.metadata(rows))
        same_points = self.metric_.kind == "landmarks"
        return Shapes(
            [self.metric_._unpack_one(shape) for shape in stored],
            names=[shape.name or str(i) for i, shape in zip(rows, stored, strict=True)],
            labels=index_columns.labels_from_core(self._native.labels(rows)),
            metadata=columns,
            sources=sources,
            kind=self.kind_,
            point_names=self.point_names_ if same_points else None,
            links=self.links_ if same_points else None,
        )

    def get_vectors(self) -> NDArray[np.float32]:
        """The stored shapes in the embedding, for a vector database.

        Row i belongs to index i, and is NaN once that shape is removed. ``embedding_.transform``
        gives the vectors of queries.
        """
        check_is_fitted(self)
        return self._native.coordinates()

    def save(self, path: FilePath, *, compact: bool = False) -> None:
        """Write the index to ``path``. A failure or a kill leaves the old index there, or the new.

        To a file that it was loaded from or saved to, only the changes since then are appended,
        unless ``compact`` asks for a new file without the removed shapes. If another writer has
        changed that file in between, ``ValueError`` is raised and the file is left alone. The same
        holds for a copy or a pickle of this index, and after the file was renamed.
        """
        if not as_flag(compact, "compact"):
            return super().save(path)
        check_is_fitted(self)
        with naming(path) as file, execution() as run:
            return _core.storage.save_compact(file, self._native, run)

    def __len__(self) -> int:
        return len(self._native) if self.__sklearn_is_fitted__() else 0

    @property
    def names_(self) -> list[str]:
        def fetch() -> list[str]:
            names, removed = self._native.names(), set(self._native.removed())
            return [name or ("" if i in removed else str(i)) for i, name in enumerate(names)]

        names: list[str] = self._cache("names", fetch)
        return names

    @property
    def labels_(self) -> NDArray[Any] | None:
        labels: NDArray[Any] | None = self._cache(
            "labels", lambda: index_columns.labels_from_core(self._native.labels())
        )
        return labels

    @property
    def metadata_(self) -> Columns:
        metadata: Columns = self._cache(
            "metadata", lambda: index_columns.metadata_from_core(self._native.metadata())
        )
        return metadata

    @property
    def removed_(self) -> IntArray:
        check_is_fitted(self)
        return np.array(self._native.removed(), dtype=np.int64)

    def _cache(self, name: str, fetch: Callable[[], Any]) -> Any:
        """``fetch()``, kept until the index changes."""
        check_is_fitted(self)
        state = self._native.next_index, len(self)
        known = self._columns.get(name)
        if known is None or known[0] != state:
            known = self._columns[name] = state, fetch()
        return known[1]

    def _check_indices(self, indices: Iterable[Any]) -> list[int]:
        rows = [as_integer(i, "an index", 0, self._native.next_index - 1) for i in indices]
        if gone := sorted(self._cache("removed", lambda: set(self._native.removed())) & set(rows)):
            raise ValueError(f"shape {gone[0]} has been removed")
        return rows

    def _find(self, names: list[str]) -> dict[str, list[int]]:
        with execution() as run:
            found = dict(zip(names, self._native.find(names, run), strict=True))
        if unknown := [name for name, rows in found.items() if not rows]:
            raise ValueError(f"the index has no shape named {listing(unknown)}")
        return found

    def _mask(self, where: ArrayLike | Mapping[str, Any] | None) -> NDArray[np.bool_]:
        """Empty where every shape is searched."""
        count = self._native.next_index
        if where is None:
            return np.empty(0, bool)
        if not isinstance(where, Mapping):
            mask = np.asarray(where)
            if mask.dtype != bool or mask.shape != (count,):
                raise ValueError(
                    f"where must be {{column: value}}, or a boolean for each of the {count} places "
                    f"in names_, not {mask.dtype} {mask.shape}"
                )
            return np.ascontiguousarray(mask)
        mask = np.ones(count, bool)
        for name, wanted in where.items():
            mask &= index_filters.matches(self._native, name, wanted, self._cache)[:count]
        return mask

    def _column_names(self) -> list[str]:
        """The keys of ``metadata_``, without reading its values."""
        return index_columns.column_names(self._native.metadata([]))

    def _empty_for(self, X: Collection) -> "ShapeIndex":
        """A new index with the references that ``fit(X)`` would choose, and no shapes yet.

        Appending ``X`` to it, in any number of parts, gives what ``fit`` gives. Only a sample of
        ``X`` is prepared.
        """
        shapes = as_shapes(arrange_for(self.metric, X))
        options = self._options(self._origin_of(self.metric, shapes))
        core, embedding_type = self.metric._core_metric, _core.search.NystromEmbedding
        sample = self.metric._pack(shapes[embedding_type.sample_of(len(shapes), options)])
        self.metric._check_sample(sample, self.n_jobs)
        with execution(self.n_jobs, self.progress, "references") as run:
            prepared = core.prepare(sample, run)
            embedding = embedding_type.from_sample(core, prepared, len(shapes), options, run)
        return ShapeIndex(**self.get_params(deep=False))._adopt(_core.search.ShapeIndex(embedding))

    def _add(self, X: Collection, y: ArrayLike | None, embed: Embed | None) -> Self:
        """``_append``, with the notices that are due when shapes join a finished index."""
        check_is_fitted(self)
        names = [str(name) for name in getattr(X, "names", ())]
        with execution() as run:
            found = self._native.find(names, run) if names else []
        self._append(X, y, embed)
        if known := [name for name, rows in zip(names, found, strict=True) if rows]:
            notify(f"the index already had shapes named {listing(known)}, and now has both")
        return self

    def _append(self, X: Collection, y: ArrayLike | None, embed: Embed | None) -> Self:
        """Store ``X`` with its coordinates, which ``embed`` computes, or else this process."""
        is_named, X = identity_of(X) is not None, self._admit(X)
        if not is_named and isinstance(X, Shapes):  # Sliding has named them from 0.
            X = X.to_array()
        packed = self.metric_._pack(X)
        labels = index_columns.labels_to_core(X, y, len(packed))
        metadata = index_columns.metadata_to_core(X)
        if embed is None:
            with execution(self.n_jobs, self.progress, "index") as run:
                self._native.add(packed, labels, run, metadata)
        elif len(packed):
            embedding = self.embedding_
            with execution(self.n_jobs) as run:
                prepared = embedding._native.prepare(packed, run)
            names = list(map(str, getattr(X, "names", ())))
            chunk = prepared, embed(embedding, prepared), names, labels, metadata
            with execution(self.n_jobs, self.progress, "index") as run:
                self._native.append(*chunk, embedding._native, run)
        # An index that outgrows its references chooses new ones.
        if self._native.reference_indices != self.embedding_.reference_indices_.tolist():
            self.embedding_ = NystromEmbedding._like(self._native.embedding, self.metric_)._adopt(
                self._native.embedding
            )
        return self

    def _adopt(self, native: _core.search.ShapeIndex) -> Self:
        self.embedding_ = NystromEmbedding(**self.get_params(deep=False))._adopt(native.embedding)
        self.metric_, self.origin_ = self.embedding_.metric_, self.embedding_.origin_
        self._columns = {}
        self._native = native
        return self

    def __getstate__(self) -> dict[str, Any]:
        return super().__getstate__() | {"_columns": {}}

    @staticmethod
    def _take(
        record: _core.storage.Record, run: _core.Execution, own_metric: _core.Metric | None
    ) -> _core.search.ShapeIndex:
        return record.take_index(run, own_metric)

    @classmethod
    def _from_record(cls, record: _core.storage.Record, run: _core.Execution) -> Self:
        native = cls._take(record, run, None)
        return cls._like(native.embedding)._adopt(native)


def _are_names(values: object) -> bool:
    if not isinstance(values, list | tuple | np.ndarray) or getattr(values, "ndim", 1) != 1:
        return False
    return len(values) > 0 and all(isinstance(value, str) for value in values)
