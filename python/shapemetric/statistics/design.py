"""A formula as a design matrix.

Formulaic would give a nested factor a column for every pair of levels, present or not, and has no
way to ask for sum contrasts throughout. So the columns are laid out here.
"""

import itertools
import math
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, TypeAlias

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from shapemetric import _core
from shapemetric.statistics.formula import parse
from shapemetric.statistics.variables import combined
from shapemetric.support.arrays import FloatArray, IntArray

#: For each variable, what ``Variable.values`` gives.
Values: TypeAlias = Mapping[str, NDArray[Any]]

MOST_COLUMNS = 5000


@dataclass(frozen=True)
class Block:
    """A term's columns for one combination of the factors that it is nested in."""

    outer: dict[str, int]
    #: The levels of each of its other factors that occur there.
    inner: dict[str, IntArray]


@dataclass(frozen=True)
class Term:
    name: str
    variables: list[str]
    blocks: list[Block]
    columns: range
    #: A combination of its crossed factors that no shape has, in words.
    empty_cell: str | None


class Design:
    """Column 0 is the intercept. A factor's first level is the reference or, with sum contrasts,
    its last level is minus the sum of the others."""

    def __init__(self, formula: str, table: pd.DataFrame, sum_contrasts: bool = False) -> None:
        terms, self.variables = parse(formula, table)
        self.count, self.sum_contrasts = len(table), sum_contrasts
        self.values = {name: variable.values(table) for name, variable in self.variables.items()}
        self.factors = {n: v.levels for n, v in self.variables.items() if v.levels is not None}
        self.terms: list[Term] = []
        self.width = 1
        margins = {frozenset(term) for term in [[], *terms]}
        for term in terms:
            self.terms.append(self._term(term, margins))
            self.width = self.terms[-1].columns.stop
        _core.check_memory(24.0 * self.count * self.width, "the design of this model")
        self.matrix = self.encode(self.values, self.count)
        self.cells = self.combinations(list(self.factors))[1]

    def combinations(self, factors: list[str]) -> tuple[IntArray, IntArray]:
        """The first shape of each combination of these factors, and each shape's combination."""
        return combined([self.values[name] for name in factors], self.count)

    def _term(self, variables: list[str], margins: set[frozenset[str]]) -> Term:
        # As in R, a factor is coded by contrasts if the term without it is in the model.
        factors = [name for name in variables if name in self.factors]
        inner = [name for name in factors if frozenset(variables) - {name} in margins]
        outer = [name for name in factors if name not in inner]
        cells = pd.DataFrame({name: self.values[name] for name in factors}).drop_duplicates()
        blocks, empty_cell, width = [], None, 0
        key: Any
        for key, rows in cells.groupby(outer) if outer else [((), cells)]:
            levels = {name: np.unique(rows[name]) for name in inner}
            blocks.append(Block(dict(zip(outer, np.ravel(key).tolist(), strict=True)), levels))
            width += math.prod(len(one) - 1 for one in levels.values())
            if empty_cell is None and len(inner) > 1:
                present = set(rows[inner].itertuples(index=False, name=None))
                absent = (
                    cell for cell in itertools.product(*levels.values()) if cell not in present
                )
                if (cell := next(absent, None)) is not None:
                    codes = blocks[-1].outer | dict(zip(inner, cell, strict=True))
                    empty_cell = " and ".join(
                        f"{n} '{self.factors[n][c]}'" for n, c in codes.items()
                    )
        width *= math.prod(self.values[n].shape[1] for n in variables if n not in factors)
        name = ":".join(variables)
        if self.width + width > MOST_COLUMNS:
            raise ValueError(
                f"'{name}' has {width} effects, and a model may have {MOST_COLUMNS} in all. "
                "If its levels are replicates, such as wells or animals, pass it as units"
            )
        return Term(name, variables, blocks, range(self.width, self.width + width), empty_cell)

    def encode(self, values: Values, count: int) -> FloatArray:
        """(count, width). A row whose levels never occur together in a nested term holds NaN."""
        matrix = np.zeros((count, self.width))
        matrix[:, 0] = 1
        for term in self.terms:
            start, placed = term.columns.start, np.zeros(count, bool)
            for block in term.blocks:
                inside = np.ones(count, bool)
                for name, level in block.outer.items():
                    inside &= values[name] == level
                for name, levels in block.inner.items():
                    inside &= np.isin(values[name], levels)
                columns = np.ones((int(inside.sum()), 1))
                for name in term.variables:
                    if name not in block.outer:
                        part = self._coded(values[name][inside], block.inner.get(name))
                        size = len(columns), part.shape[1] * columns.shape[1]
                        columns = (part[:, :, None] * columns[:, None, :]).reshape(size)
                matrix[inside, start : start + columns.shape[1]] = columns
                start, placed = start + columns.shape[1], placed | inside
            matrix[~placed] = np.nan
        return matrix

    def _coded(self, values: NDArray[Any], levels: IntArray | None) -> NDArray[Any]:
        if levels is None:
            return values
        if self.sum_contrasts:
            return np.where(values[:, None] == levels[-1], -1, values[:, None] == levels[:-1])
        return np.asarray(values[:, None] == levels[1:])

    def column_names(self) -> list[str]:
        names = ["Intercept"]
        for term in self.terms:
            for block in term.blocks:
                parts = [self._part_names(name, block) for name in reversed(term.variables)]
                names += [":".join(reversed(one)) for one in itertools.product(*parts)]
        return names

    def _part_names(self, name: str, block: Block) -> list[str]:
        if name not in self.factors:
            width = self.values[name].shape[1]
            return [name] if width == 1 else [f"{name}[{k + 1}]" for k in range(width)]
        coded = slice(-1) if self.sum_contrasts else slice(1, None)
        codes = [block.outer[name]] if name in block.outer else block.inner[name][coded]
        return [f"{name}[{self.factors[name][code]}]" for code in codes]

    def at_mean(self, given: Values, count: int) -> FloatArray:
        """Rows for the given levels of all factors. Covariates not given are at their mean."""
        means = {
            name: np.repeat(values.mean(axis=0, keepdims=True), count, axis=0)
            for name, values in self.values.items()
            if name not in self.factors
        }
        return self.encode(means | dict(given), count)

    def averaged(self, given: Values, count: int) -> FloatArray:
        """The same, averaged over the sample's mix of the factors that are not given."""
        others = [name for name in self.factors if name not in given]
        if not others:
            return self.at_mean(given, count)
        first, numbers = self.combinations(others)
        mix, shares = {name: self.values[name][first] for name in others}, np.bincount(numbers)
        result = np.full((count, self.width), np.nan)
        for i in range(count):
            fixed = {name: np.repeat(one[i : i + 1], len(first), 0) for name, one in given.items()}
            rows = self.at_mean(mix | fixed, len(first))
            if (possible := ~np.isnan(rows[:, 0])).any():
                result[i] = np.average(rows[possible], axis=0, weights=shares[possible])
        return result

    def columns_of(self, terms: list[Term]) -> list[int]:
        """The intercept's column, and those of these terms."""
        return [0, *(column for term in terms for column in term.columns)]

    def term_named(self, name: str) -> int:
        """A term's place. Its variables may come in any order."""
        wanted = {part.strip() for part in str(name).split(":")}
        for place, term in enumerate(self.terms):
            if set(term.variables) == wanted:
                return place
        known = ", ".join(f"'{term.name}'" for term in self.terms)
        raise ValueError(f"the model has no term '{name}', only {known}")
