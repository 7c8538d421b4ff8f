"""A model formula: its response, its terms, and the variables that they multiply."""

import re
from dataclasses import dataclass
from typing import Any, TypeAlias

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from shapemetric.shapes.columns import find_column
from shapemetric.statistics.column_roles import strict_role_of, suggests_groups
from shapemetric.statistics.expressions import Expression
from shapemetric.statistics.formula_syntax import Atom, Syntax
from shapemetric.statistics.variables import complete, levels_of, refuse_gaps
from shapemetric.support.notices import notify
from shapemetric.support.wording import listing

#: The names of the variables that a term multiplies.
Term: TypeAlias = tuple[str, ...]


@dataclass(frozen=True)
class Variable:
    """A factor, or one or more columns of numbers."""

    #: As the formula spells it.
    name: str
    #: The columns of the data that it is computed from.
    sources: tuple[str, ...]
    #: A factor's levels.
    levels: NDArray[Any] | None = None
    #: For a function of columns, such as ``log(x)``. It calls the sources by their ``stand_ins``.
    expression: Expression | None = None
    stand_ins: tuple[str, ...] = ()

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
        arrays = [_numbers(column, self.name) for column in columns]
        numbers = arrays[0][:, None]
        if self.expression is not None:
            try:
                numbers = self.expression.compute(dict(zip(self.stand_ins, arrays, strict=True)))
            except (ValueError, ArithmeticError, RecursionError) as error:
                raise ValueError(f"cannot compute '{self.name}' in the formula: {error}") from None
        refuse_gaps(table, ~np.isfinite(numbers).all(axis=1), f"no finite value of '{self.name}'")
        return numbers


@dataclass(frozen=True)
class Formula:
    #: The left side, or None for shape.
    response: Variable | None
    #: Main effects come first.
    terms: list[Term]
    variables: dict[str, Variable]

    @staticmethod
    def of(syntax: Syntax, table: pd.DataFrame) -> "Formula":
        distinct = {atom.name: atom for term in syntax.terms for atom in term}
        variables = {name: _variable(atom, table) for name, atom in distinct.items()}
        terms = [tuple(atom.name for atom in term) for term in syntax.terms]
        return Formula(_response(syntax.left, table) if syntax.left else None, terms, variables)

    @property
    def factors(self) -> list[Variable]:
        return [variable for variable in self.variables.values() if variable.levels is not None]


def _numbers(column: "pd.Series[Any]", within: str) -> NDArray[np.float64]:
    if column.infer_objects().dtype.kind not in "iufb" and not (
        isinstance(column.dtype, pd.CategoricalDtype) and column.cat.categories.dtype.kind in "iuf"
    ):
        raise ValueError(f"'{within}' needs numbers, and '{column.name}' holds something else")
    return np.asarray(column, np.float64)


def _response(atom: Atom, table: pd.DataFrame) -> Variable:
    if not atom.is_column:
        return _expression(atom, table)
    source = find_column(atom.name, table.columns)
    if complete(table, source).infer_objects().dtype.kind not in "iuf":
        raise ValueError(f"the left side of a formula must hold numbers, and '{source}' does not")
    return Variable(source, (source,))


def _variable(atom: Atom, table: pd.DataFrame) -> Variable:
    if not atom.is_column and not atom.is_factor_call:
        return _expression(atom, table)
    source = find_column(next(iter(atom.columns.values())), table.columns)
    column = complete(table, source).infer_objects()
    if column.nunique() < 2:
        raise ValueError(
            f"'{source}' is '{column.iloc[0]}' for every shape, so it explains nothing"
        )
    if atom.is_column and strict_role_of(source, table) != "replicate":
        _check_if_mistyped(source, column)
    if atom.is_factor_call or column.dtype.kind not in "iuf" or _holds_replicates(source, table):
        return Variable(atom.name, (source,), levels_of(table, source, "level")[0])
    return Variable(atom.name, (source,))


def _expression(atom: Atom, table: pd.DataFrame) -> Variable:
    if not atom.columns:
        raise ValueError(f"'{atom.name}' in the formula uses no column")
    sources = tuple(find_column(name, table.columns) for name in atom.columns.values())
    return Variable(atom.name, sources, None, Expression(atom.code), tuple(atom.columns))


def _holds_replicates(name: str, table: pd.DataFrame) -> bool:
    """Whether numbers name wells or animals. Refuses those that could name groups or be amounts."""
    distinct, role = np.unique(table[name].to_numpy(float)), strict_role_of(name, table)
    if role == "trait" or not 3 <= len(distinct) <= len(table) / 2 or (distinct % 1 != 0).any():
        return False
    if role == "replicate":
        return True
    is_numbering = distinct[0] >= 0 and distinct[-1] <= 2 * len(distinct)  # Some may be left out.
    if is_numbering or role == "block" or suggests_groups(name):
        raise ValueError(
            f"the numbers in '{name}' could name groups or be amounts. In the formula, write "
            f"factor({_spelled(name)}) for groups, or I({_spelled(name)}) for a trend along them"
        )
    return False


def _check_if_mistyped(name: str, column: "pd.Series[Any]") -> None:
    """Text may be a measurement with a stray cell. Refuse it if it makes no sense as groups."""
    if column.dtype.kind != "O" or isinstance(column.dtype, pd.CategoricalDtype):
        return
    distinct = np.asarray(column.unique())
    fractions = [bool(re.fullmatch(r"\s*[-+]?\d*[.,]\d+\s*", str(one))) for one in distinct]
    others = list(distinct[pd.isna(pd.to_numeric(distinct, errors="coerce"))])
    if np.mean(fractions) > 0.5 or 0 < len(others) < len(distinct) / 4:
        odd = listing(others, 3)
        message = f"'{name}' is text{odd and f' such as {odd}'}"
        if len(distinct) > len(column) / 2:
            raise ValueError(
                f"{message}. Make it numbers, or write factor({_spelled(name)}) for groups"
            )
        notify(
            f"{message}, so each value is taken as a group. If it is a measurement, make it numbers"
        )


def _spelled(name: str) -> str:
    return name if name.isidentifier() else f"`{name}`"
