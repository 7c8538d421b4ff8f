"""Saving and loading. The core reads and writes the files; this maps Python's values to fields."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, Self, TypeAlias

import numpy as np
from numpy.typing import NDArray

import shapemetric
from shapemetric import _core
from shapemetric.metrics.base import Metric
from shapemetric.support.execution import execution

__all__ = ["load"]

FilePath: TypeAlias = str | os.PathLike[str]
#: Each value is an array, a list of str, a Metric, an int, a float, a bool, a str or None.
Fields: TypeAlias = dict[str, Any]

# A file can name only these classes, so loading never runs code of the file's choosing.
_ESTIMATORS = (
    "NystromEmbedding",
    "ProcrustesMetricLearner",
    "ShapeCVA",
    "ShapeClassifier",
    "ShapeIndex",
    "ShapePCA",
)
# The field that lists, for each of the others, its name, its Python form and its NumPy type.
_CONTENTS = "contents"
_NUMBERS = ["bool", "float16", "float32", "float64"]
_NUMBERS += [f"{sign}int{bits}" for sign in ("", "u") for bits in (8, 16, 32, 64)]
_DTYPES = {name: np.dtype(name) for name in [*_NUMBERS, "str", "bytes"]}


class Saveable:
    """Gives an estimator ``save``. It implements ``_to_fields`` and ``_from_fields``."""

    def save(self, path: FilePath) -> None:
        """Write one file that ``shapemetric.load`` reads. A failure leaves the old file whole."""
        from sklearn.utils.validation import check_is_fitted

        check_is_fitted(self)
        with _naming(path), execution() as run:
            self._write(Path(path), run)

    def _to_fields(self) -> Fields:
        raise NotImplementedError

    @classmethod
    def _from_fields(cls, fields: Fields) -> Self:
        raise NotImplementedError

    # What the core saves by itself overrides these two instead.

    def _write(self, path: Path, run: _core.Execution) -> None:
        kind = next(cls.__name__ for cls in type(self).__mro__ if cls.__name__ in _ESTIMATORS)
        fields, metrics, contents = {}, {}, []
        for name, value in self._to_fields().items():
            if value is None:
                contents += [name, "none", ""]
            elif isinstance(value, Metric):
                metrics[name] = value.core
                contents += [name, "metric", ""]
            else:
                fields[name], form, dtype = _encode(name, value)
                contents += [name, form, dtype]
        fields[_CONTENTS] = _core.storage.Field([len(contents) // 3, 3], contents)
        _core.storage.save_fields(path, kind, fields, metrics, run)

    @classmethod
    def _read(cls, record: _core.storage.Record, run: _core.Execution) -> Self:
        try:
            contents = _array(record.field(_CONTENTS), "str").tolist()
            return cls._from_fields({row[0]: _decode(record, *row) for row in contents})
        except (LookupError, TypeError, AttributeError, OverflowError) as error:
            raise ValueError(f"the file is damaged: it is no whole {record.kind}") from error


def save_metric(metric: Metric, path: FilePath) -> None:
    with _naming(path), execution() as run:
        _core.storage.save(Path(path), metric.core, run)


def load(path: FilePath) -> Any:
    """The index, embedding, metric or fitted model that ``save`` wrote to ``path``.

    Files hold only numbers and text, never code. One that is damaged, or was written in a newer
    format, raises ``ValueError``.

    Examples
    --------
    >>> import tempfile
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     shapemetric.ElasticMetric(closed=False, resolution=40).save(f"{folder}/my.metric")
    ...     load(f"{folder}/my.metric").resolution
    40
    """
    with _naming(path), execution() as run:
        record = _core.storage.read_file(Path(path), run)
        if record.kind == "Metric":
            return wrap_metric(record.take_metric("metric"))
        if record.kind not in _ESTIMATORS:
            raise ValueError(f"this shapemetric cannot load a {record.kind!r}")
        return getattr(shapemetric, record.kind)._read(record, run)


def wrap_metric(native: _core.Metric) -> Metric:
    """The Python metric around one of the core's, whose class has the same name."""
    metric: Metric = object.__new__(getattr(shapemetric, type(native).__name__))
    Metric.__init__(metric, native)
    if isinstance(native, _core.curve_sets.CurveSetMetric):
        object.__setattr__(metric, "_metric", wrap_metric(native.metric))
    return metric


@contextmanager
def _naming(path: FilePath) -> Iterator[None]:
    if "\0" in os.fspath(path):
        raise ValueError(f"{os.fspath(path)!r} is not a file name")
    try:
        yield
    except ValueError as error:
        raise ValueError(f"{os.fspath(path)}: {error}") from error.__cause__


def _encode(name: str, value: Any) -> tuple[_core.storage.Field, str, str]:
    """The field, the Python form and the NumPy type of a value."""
    if isinstance(value, list) and all(isinstance(item, str) for item in value):
        return _core.storage.Field([len(value)], value), "plain", "str"
    array, form = np.asarray(value), "array" if isinstance(value, np.ndarray) else "plain"
    if array.dtype == object and form == "array":
        array, form = np.array(value.tolist()), "objects"
    dtype = {"U": "str", "S": "bytes"}.get(array.dtype.kind, array.dtype.name)
    if dtype not in _DTYPES or (form == "objects" and array.tolist() != value.tolist()):
        raise ValueError(f"{name} cannot be saved: it must be all numbers or all text")
    if array.dtype.kind in "US":
        return _core.storage.Field(array.shape, array.astype(str).ravel().tolist()), form, dtype
    stored = np.float64 if array.dtype.kind == "f" else np.int64
    return _core.storage.Field(array.astype(stored, order="C")), form, dtype


def _decode(record: _core.storage.Record, name: str, form: str, dtype: str) -> Any:
    if form == "none":
        return None
    if form == "metric":
        return wrap_metric(record.take_metric(name))
    array = _array(record.field(name), dtype)
    return (
        array.tolist() if form == "plain" else array.astype(object) if form == "objects" else array
    )


def _array(field: _core.storage.Field, dtype: str) -> NDArray[Any]:
    return np.asarray(field.values).astype(_DTYPES[dtype]).reshape(field.sizes)
