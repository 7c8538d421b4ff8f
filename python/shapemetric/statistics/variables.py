"""The values that go with each specimen, gathered from its shapes and from the user's table."""

import difflib
import warnings
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, TypeAlias

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray

from shapemetric.statistics.spaces import Sample
from shapemetric.support.arrays import IntArray
from shapemetric.support.labels import as_labels, encode
from shapemetric.support.wording import listing, simplified

Data: TypeAlias = pd.DataFrame | Mapping[str, Any] | None
#: A column's name, or one value per specimen.
Column: TypeAlias = str | ArrayLike


def gather(sample: Sample, data: Data = None) -> pd.DataFrame:
    """One row per specimen. The columns of ``data`` replace those that the shapes have."""
    columns: dict[str, Any] = {}
    if (sizes := sample.sizes) is not None:
        with np.errstate(divide="ignore", invalid="ignore"):
            columns |= {"size": sizes, "log_size": np.log(sizes)}
    if sample.shapes is not None:
        columns |= {key: one for key, one in sample.shapes.columns.items() if one.ndim == 1}
        if "label" in columns and "label" not in sample.shapes.metadata:
            columns["label"] = pd.Categorical(columns["label"])
    index = sample.index
    if data is not None:
        try:
            table = pd.DataFrame(data)
        except (TypeError, ValueError) as error:
            raise ValueError(f"data must be a DataFrame or a mapping of columns: {error}") from None
        table = table.iloc[order_by_name(sample, table.index, "data")]
        _refuse_other_order(sample, table)
        columns |= {str(key): column.array for key, column in table.items()}
        if sample.names is None and table.index.dtype.kind not in "iu":
            index = table.index
    return pd.DataFrame(columns, index=index)


def order_by_name(sample: Sample, index: "pd.Index[Any]", what: str) -> IntArray:
    """Each specimen's row in a table: by name if its index has theirs, and else by position."""
    # Whole numbers are pandas' own row numbers, unless a column was made the index.
    is_named = index.dtype.kind not in "iu" or index.name is not None
    if sample.names is not None and is_named:
        names, index = pd.Index(sample.names), index.astype(str)
        absent = list(names[~names.isin(index)])
        if len(absent) < len(names) and not index.equals(names):
            if absent:
                raise ValueError(f"{what} has rows for other shapes, but not for {listing(absent)}")
            if repeated := list(index[index.duplicated()]):
                raise ValueError(f"{what} has several rows for {listing(repeated)}")
            return index.get_indexer(names).astype(np.int64)
        if absent and len(index) == len(names):
            warnings.warn(
                f"the rows of {what} ({listing(list(index), 2)}) are not named as the shapes are "
                f"({listing(absent, 2)}), so they are matched by position",
                stacklevel=4,
            )
    if len(index) != len(sample):
        raise ValueError(f"there are {len(sample)} shapes but {len(index)} rows in {what}")
    return np.arange(len(sample))


def _refuse_other_order(sample: Sample, table: pd.DataFrame) -> None:
    """A column of the shapes' names shows if matching by position has gone wrong."""
    if sample.names is None or list(table.index.astype(str)) == sample.names:
        return
    known = set(sample.names)
    for key, column in table.items():
        if str(column.iloc[0]) in known:
            given = list(map(str, column))
            if given != sample.names and sorted(given) == sorted(sample.names):
                raise ValueError(
                    f"the column '{key}' of data holds the shapes' names, but in another order. "
                    f"To match the rows by it, pass data.set_index({key!r})"
                )


def column_name(name: str, known: Iterable[object]) -> str:
    """The column that ``name`` means. Letter case and punctuation count only if they must."""
    names = [str(one) for one in known]
    alike = [one for one in names if simplified(one) == simplified(name)]
    if name in names or len(alike) == 1:
        return name if name in names else alike[0]
    close = alike or difflib.get_close_matches(name, names, 1)
    hint = f"; did you mean {listing(close)}?" if close else ""
    found = f"the columns are {listing(names, 30)}" if names else "pass a table as data"
    raise ValueError(f"there is no column '{name}': {found}{hint}")


def complete(table: pd.DataFrame, name: str) -> "pd.Series[Any]":
    """A column, which must have no gap."""
    column = table[name]
    gaps = pd.isna(as_labels(column.to_numpy(), len(column)))
    refuse_gaps(table, gaps, f"no value in '{name}'")
    return column


def refuse_gaps(table: pd.DataFrame, gaps: Any, what: str) -> None:
    if gaps.any():
        count = int(gaps.sum())
        who = f"shape{'s' * (count > 1)} {listing(list(table.index[gaps]), 5)}"
        raise ValueError(
            f"{who} {'have' if count > 1 else 'has'} {what} (missing): "
            "fill in the values, or leave such shapes out"
        )


def levels_of(table: pd.DataFrame, column: Column, what: str) -> tuple[NDArray[Any], IntArray]:
    """The distinct values, sorted or in a categorical's own order, and each specimen's number."""
    if not isinstance(column, str):
        return encode(table, column, len(table), what)
    values = complete(table, column_name(column, table.columns))
    if isinstance(values.dtype, pd.CategoricalDtype):
        used = values.cat.remove_unused_categories().cat
        return used.categories.to_numpy(), used.codes.to_numpy().astype(np.int64)
    return encode(table, values.to_numpy(), len(table), f"'{column}' value")


def combined(codes: Sequence[IntArray], count: int) -> tuple[IntArray, IntArray]:
    """For the combinations of several numberings: the first row of each, and each row's number."""
    numbers, first = np.zeros(count, np.int64), np.zeros(1, np.int64)
    for one in codes:
        _, first, numbers = np.unique(
            numbers * (one.max() + 1) + one, return_index=True, return_inverse=True
        )
    return first, numbers
