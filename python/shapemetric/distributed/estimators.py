"""Embeddings and indexes whose coordinates a cluster computes."""

from contextlib import closing
from functools import partial
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import ArrayLike
from tqdm import tqdm

from shapemetric import _core
from shapemetric.distributed.workers import (
    TASK_BYTES,
    TASK_SECONDS,
    ClientOrAddress,
    Workers,
    workers_of,
)
from shapemetric.support.arrays import Collection, FloatArray

# Imported on use: scikit-learn is slow to load, and a worker of a matrix has no need of it.
if TYPE_CHECKING:
    from shapemetric.estimators.embedding import NystromEmbedding
    from shapemetric.estimators.index import Rows, ShapeIndex


def transform(
    embedding: "NystromEmbedding", X: Collection, *, client: ClientOrAddress = None
) -> FloatArray:
    """``embedding.transform(X)`` on the workers of ``client``: a Dask ``Client`` or an address.

    Fit the embedding first, here: that looks at a bounded sample, however large the collection.
    """
    from shapemetric.estimators.embedding import NystromEmbedding

    _check_type(embedding, NystromEmbedding)
    if client is None:
        return embedding.transform(X)
    prepared = embedding.prepare(X)
    with workers_of(client, None) as workers:
        return _embed(workers, embedding, prepared)


def fit(
    index: "ShapeIndex",
    X: Collection,
    y: ArrayLike | None = None,
    *,
    client: ClientOrAddress = None,
) -> "ShapeIndex":
    """``index.fit(X, y)`` on the workers of ``client``: a Dask ``Client`` or an address.

    This process chooses the references and holds the index; the workers embed the shapes.
    """
    from shapemetric.estimators.index import ShapeIndex

    _check_type(index, ShapeIndex)
    if client is None:
        return index.fit(X, y)
    with workers_of(client, None) as workers:
        return index.fit_elsewhere(X, y, partial(_embed, workers))


def fit_in_batches(
    index: "ShapeIndex", X: "Rows", *, client: ClientOrAddress = None
) -> "ShapeIndex":
    """``fit``, for a collection that gives its rows on request and need not fit in memory twice."""
    if client is None:
        return index.fit_in_batches(X)
    with workers_of(client, None) as workers:
        return index.fit_in_batches(X, partial(_embed, workers))


def add(
    index: "ShapeIndex",
    X: Collection,
    y: ArrayLike | None = None,
    *,
    client: ClientOrAddress = None,
) -> "ShapeIndex":
    """``index.add(X, y)`` on the workers of ``client``: a Dask ``Client`` or an address."""
    from shapemetric.estimators.index import ShapeIndex

    _check_type(index, ShapeIndex)
    if client is None:
        return index.add(X, y)
    with workers_of(client, None) as workers:
        return index.add_elsewhere(X, y, partial(_embed, workers))


def _check_type(estimator: object, expected: type) -> None:
    if not isinstance(estimator, expected):
        raise ValueError(f"expected a {expected.__name__}, not a {type(estimator).__name__}")


def _embed(
    workers: Workers, embedding: "NystromEmbedding", shapes: _core.PreparedShapes
) -> FloatArray:
    _core.check_memory(8.0 * len(shapes) * embedding.n_components_, "the coordinates")
    coordinates = np.empty((len(shapes), embedding.n_components_))
    if len(shapes) == 0:
        return coordinates

    size = _chunk_size(embedding, shapes, workers.slots)
    chunks = [slice(start, start + size) for start in range(0, len(shapes), size)]
    tasks = ((chunk, partial(chunk_coordinates, embedding, shapes[chunk])) for chunk in chunks)
    bar = tqdm(desc="embedding", unit="shape", total=len(shapes), disable=not embedding.progress)
    with bar, closing(workers.run(tasks)) as results:
        for chunk, values in results:
            coordinates[chunk] = values
            bar.update(len(values))
    return coordinates


def _chunk_size(embedding: "NystromEmbedding", shapes: _core.PreparedShapes, slots: int) -> int:
    references = len(embedding.reference_indices_)
    seconds = references * embedding.metric_.core.seconds_per_distance(shapes.rows, shapes.dim)
    # The references travel with every chunk, so it should hold at least as many shapes.
    size = max(int(TASK_SECONDS / seconds), references)
    return max(1, min(size, TASK_BYTES // shapes[:1].values.nbytes, len(shapes) // (4 * slots)))


def chunk_coordinates(
    embedding: "NystromEmbedding", shapes: _core.PreparedShapes, run: _core.Execution
) -> FloatArray:
    return embedding.embed_prepared(shapes, run)
