"""Tests in which wells, animals or images are the replicates, and not the shapes within them."""

import math
import warnings
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from shapemetric import _core
from shapemetric.statistics.variables import Column, column_name, levels_of
from shapemetric.support.arrays import FloatArray, IntArray

_LEVEL = 0.05


@dataclass(frozen=True)
class Outcome:
    """One test, as a table shows it."""

    f: float
    z: float
    p: float
    error_df: int

    @staticmethod
    def of(test: _core.statistics.TestResult, error_df: int) -> "Outcome":
        """Without degrees of freedom there is no F, and no evidence."""
        if error_df <= 0:
            return Outcome(math.nan, math.nan, 1.0, 0)
        return Outcome(test.statistic, test.z, test.p, error_df)


class Units:
    """Which unit each shape belongs to."""

    def __init__(self, name: str, numbers: IntArray) -> None:
        self.name = name
        _, self.first, self.codes = np.unique(numbers, return_index=True, return_inverse=True)

    @staticmethod
    def of(table: pd.DataFrame, column: Column) -> "Units":
        name = column_name(column, table.columns) if isinstance(column, str) else "units"
        return Units(name, levels_of(table, column, "unit")[1])

    def among(self, rows: Any) -> "Units":
        """The units of some of the shapes."""
        return Units(self.name, self.codes[rows])

    def __len__(self) -> int:
        return len(self.first)

    def share(self, values: NDArray[np.generic]) -> bool:
        """Whether the shapes of each unit all have the same values."""
        return np.array_equal(values, values[self.first][self.codes])

    def means(self, rows: FloatArray) -> FloatArray:
        return _core.statistics.group_means(rows, self.codes.tolist())

    def model(
        self, vectors: FloatArray, design: FloatArray, cells: IntArray, run: _core.Execution
    ) -> _core.statistics.LinearModel:
        """The same model of the units' means, in which every unit counts once."""
        unit_cells = np.unique(cells[self.first], return_inverse=True)[1].tolist()
        return _core.statistics.LinearModel(
            self.means(vectors), self.means(design), unit_cells, run
        )

    def test_within(
        self,
        what: str,
        vectors: FloatArray,
        reduced: FloatArray,
        tested: FloatArray,
        shuffles: _core.statistics.Shuffles,
        run: _core.Execution,
    ) -> Outcome:
        """The test of an effect that varies within units."""
        found = _core.statistics.test_within_units(
            vectors, reduced, tested, self.codes.tolist(), shuffles, run
        )
        self._warn_if_few(what, found.units, 2.0 ** min(1 - found.units, 0))
        return Outcome.of(found.test, found.df * (found.units - 1))

    def warn_if_few(
        self, what: str, values: NDArray[np.generic], error_df: int, strata: IntArray | None = None
    ) -> None:
        """Say so if no arrangement of ``values``, one per shape, among the units is significant."""
        kinds = np.unique(values[self.first], axis=0, return_inverse=True)[1].ravel()
        blocks = np.zeros_like(kinds) if strata is None else strata[self.first]
        counts = np.zeros((kinds.max() + 1, blocks.max() + 1), np.int64)
        np.add.at(counts, (kinds, blocks), 1)
        # Exchanging the names of two groups of one size changes no statistic.
        alike = Counter(map(tuple, counts)).values() if len(counts) < len(self) else []
        ways = _log_factorials(counts.sum(axis=0)) - _log_factorials([*counts.ravel(), *alike])
        self._warn_if_few(what, len(self), math.exp(-ways) if error_df > 0 else 1.0)

    def _warn_if_few(self, what: str, count: int, least_p: float) -> None:
        if least_p > _LEVEL * (1 + 1e-9):
            warnings.warn(
                f"too few units to test {what}: with {count} of '{self.name}', p cannot fall below "
                f"{'about ' * (least_p < 1)}{least_p:.2g}, however large the effect. "
                f"More shapes do not help; more units do",
                stacklevel=2,
            )


def _log_factorials(counts: Iterable[int]) -> float:
    return sum(math.lgamma(count + 1) for count in counts)
