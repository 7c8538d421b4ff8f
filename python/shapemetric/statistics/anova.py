"""The table of an analysis of variance, and that of a single test."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from shapemetric import _core

RESIDUALS = "Residuals"


def anova_table(
    names: Sequence[str],
    df: Sequence[float],
    ss: Sequence[float],
    total: tuple[int, float],
    tests: Sequence[_core.statistics.TestResult],
) -> pd.DataFrame:
    """A row for each of ``names``, and one for the ``total`` df and ss.

    ``tests`` belong to the first rows. The others, such as the residuals, are not tested.
    """
    columns: dict[str, Any] = {
        "df": np.array([*df, total[0]], np.int64),
        "ss": np.array([*ss, total[1]]),
        "ms": np.append(np.divide(ss, df), np.nan),
        "r_squared": np.append(np.divide(ss, total[1]), np.nan),
    }
    untested = [np.nan] * (len(names) + 1 - len(tests))
    for column, field in {"f": "statistic", "z": "z", "p": "p"}.items():
        columns[column] = np.array([getattr(test, field) for test in tests] + untested)
    return pd.DataFrame(columns, index=pd.Index([*names, "Total"], name="term"))


def row_of(result: object, *names: str) -> pd.DataFrame:
    """These attributes as one row, without those that are None."""
    values = {name: getattr(result, name) for name in names}
    return pd.DataFrame([{name: one for name, one in values.items() if one is not None}])
