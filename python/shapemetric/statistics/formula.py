"""A model formula's terms, and the variables that they multiply."""

import re
import warnings
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from shapemetric.statistics.variables import column_name, complete, levels_of, refuse_gaps
from shapemetric.support.wording import listing

_AS_FACTOR = re.compile(r"(?:C|factor)\(\s*(?:`([^`]+)`|([^\W\d][\w.]*))\s*\)")


@dataclass(frozen=True)
class Variable:
    """A factor, or one or more columns of numbers."""

    #: As the formula spells it.
    name: str
    #: The columns of the data that it is computed from.
    sources: tuple[str, ...]
    #: A factor's levels.
    levels: NDArray[Any] | None = None
    #: For an expression such as ``log(x)``, formulaic's recipe.
    recipe: Any = None

    def values(self, table: pd.DataFrame) -> NDArray[Any]:
        """For a factor, each row's level number. Otherwise (rows, columns) numbers."""
        columns = [complete(table, source) for source in self.sources]
        if self.levels is not None:
            codes = pd.Index(self.levels).get_indexer(pd.Index(columns[0].to_numpy()))
            if (codes < 0).any():
                raise ValueError(
                    f"'{self.sources[0]}' has no level '{columns[0][codes < 0].iloc[0]}', "
                    f"only {listing(list(self.levels))}"
                )
            return np.asarray(codes, np.int64)
        with np.errstate(all="ignore"):
            found = columns[0] if self.recipe is None else self.recipe.get_model_matrix(table)
        numbers = np.asarray(found, dtype=np.float64).reshape(len(table), -1)
        refuse_gaps(table, ~np.isfinite(numbers).all(axis=1), f"no finite value of '{self.name}'")
        return numbers


def parse(formula: str, table: pd.DataFrame) -> tuple[list[list[str]], dict[str, Variable]]:
    """Each term as its variables' names, main effects first, and the variables."""
    from formulaic import Formula
    from formulaic.errors import FormulaicError

    if not isinstance(formula, str) or not formula.strip():
        raise ValueError(f"formula must be text such as 'log_size + species', not {formula!r}")
    try:
        parsed: Any = Formula(formula.rpartition("~")[2])
        factors = [list(term.factors) for term in parsed]
    except (FormulaicError, SyntaxError, AttributeError) as error:
        cause = str(error).partition("\n")[0]
        raise ValueError(f"cannot read the formula '{formula}': {cause}") from None
    if not factors or [factor.expr for factor in factors[0]] != ["1"]:
        raise ValueError("a model of shapes needs its intercept: leave out '0 +' or '- 1'")
    distinct = {factor.expr: factor for term in factors[1:] for factor in term}
    variables = {name: _variable(factor, table) for name, factor in distinct.items()}
    return [[factor.expr for factor in term] for term in factors[1:]], variables


def _variable(factor: Any, table: pd.DataFrame) -> Variable:
    name, plain = factor.expr, factor.eval_method.value == "lookup"
    as_factor = _AS_FACTOR.fullmatch(name)
    if not plain and not as_factor:
        return _expression(factor, table)
    source = column_name((as_factor[1] or as_factor[2]) if as_factor else name, table.columns)
    column = complete(table, source).infer_objects()
    if column.nunique() < 2:
        raise ValueError(
            f"'{source}' is '{column.iloc[0]}' for every shape, so it explains nothing"
        )
    if not as_factor:
        _warn_if_mistyped(source, column)
    if as_factor or column.dtype.kind not in "iuf":
        return Variable(name, (source,), levels_of(table, source, "level")[0])
    return Variable(name, (source,))


def _expression(factor: Any, table: pd.DataFrame) -> Variable:
    from formulaic import model_matrix
    from formulaic.errors import FormulaicError

    used = [
        str(one) for one in factor.required_variables if "value" in {r.value for r in one.roles}
    ]
    for source in used:
        if source not in table.columns:
            raise ValueError(
                f"in '{factor.expr}', write {column_name(source, table.columns)!r} exactly"
            )
    try:
        with np.errstate(all="ignore"):
            matrix = model_matrix(
                f"0 + {{{factor.expr}}}", table, context={"sqrt": np.sqrt}, na_action="ignore"
            )
    except (FormulaicError, TypeError) as error:
        raise ValueError(f"cannot compute '{factor.expr}' in the formula: {error}") from None
    if any(kind.value == "categorical" for kind, _ in matrix.model_spec.encoder_state.values()):
        raise ValueError(f"'{factor.expr}' is a factor: make it a column, or write C(column)")
    return Variable(factor.expr, tuple(used), recipe=matrix.model_spec)


def _warn_if_mistyped(name: str, column: "pd.Series[Any]") -> None:
    """Of groups that are numbered, and of measurements that are text."""
    distinct = pd.Series(column.unique())
    if column.dtype.kind in "iuf":
        counted = np.array_equal(np.sort(distinct), np.arange(len(distinct)) + 1)
        if counted and 3 <= len(distinct) <= len(column) / 2:
            message = (
                f"'{name}' is taken as a measurement. If its numbers name groups, write C({name})"
            )
            warnings.warn(f"{message}; if not, I({name})", stacklevel=2)
    elif column.dtype.kind == "O" and not isinstance(column.dtype, pd.CategoricalDtype):
        fractions = distinct.astype(str).str.fullmatch(r"\s*[-+]?\d*[.,]\d+\s*")
        others = list(distinct[pd.to_numeric(distinct, errors="coerce").isna()])
        if fractions.mean() > 0.5 or 0 < len(others) < len(distinct) / 4:
            odd = listing(others, 3)
            message = (
                f"'{name}' is text{odd and f' such as {odd}'}, so each value is taken as a group"
            )
            warnings.warn(f"{message}. If it is a measurement, make it numbers", stacklevel=2)
