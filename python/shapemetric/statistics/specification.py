"""A model's columns and options, as the core takes them."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, TypeAlias

import pandas as pd
from numpy.typing import NDArray

from shapemetric import _core
from shapemetric.shapes.columns import find_column
from shapemetric.statistics.anova import RESIDUALS
from shapemetric.statistics.formula import Formula, Term
from shapemetric.statistics.trees import Tree
from shapemetric.statistics.units import Units, find_units, is_auto, nested_units, split_if_few
from shapemetric.statistics.variables import Column
from shapemetric.statistics.vectors import Sample
from shapemetric.support.arrays import FloatArray, IntArray
from shapemetric.support.execution import execution
from shapemetric.support.wording import listing

ErrorTerms: TypeAlias = Sequence[str] | Mapping[str, str] | None


@dataclass(frozen=True)
class Specification:
    """All that a fit needs beside its responses. Unlike the core's fit, it can be pickled."""

    formula: Formula
    #: For each variable, what ``Variable.values`` gives.
    values: dict[str, NDArray[Any]]
    ss_type: int
    units: Units | None
    tree: Tree | None
    errors: dict[Term, Term]
    shuffle_rows: bool
    equal_spread: bool
    #: None if it is to be estimated.
    tree_lambda: float | None
    #: Whether the species are whitened in the order of their names, and not that of the rows.
    sorts_species: bool = False

    def check(self, count: int) -> None:
        """Refuse a bad model of ``count`` shapes before their vectors are computed."""
        for variable in self.formula.variables.values():
            if self.units and self.units.name in variable.sources and variable.levels is None:
                name = self.units.name
                raise ValueError(f"leave '{name}' out of the formula: units allows for it")
        _core.statistics.check_model(count, *self._to_core())

    def fit(self, vectors: FloatArray) -> _core.statistics.ModelFit:
        with execution() as run:
            return _core.statistics.ModelFit(vectors, *self._to_core(), run)

    def new_cases(self, table: pd.DataFrame) -> _core.statistics.NewCases:
        """The rows to predict, from those of the formula's variables that ``table`` has."""
        given = {}
        for name, variable in self.formula.variables.items():
            if any(source in table for source in variable.sources):
                for source in variable.sources:
                    find_column(source, table.columns)
                given[name] = variable.values(table)
        if len(table.columns) and self.formula.terms and not given:
            raise ValueError(f"rows holds none of the variables {listing(list(self.values))}")
        return _core.statistics.NewCases(len(table), *self._split_variables(given))

    def _to_core(self) -> tuple[_core.statistics.Design, _core.statistics.ModelOptions]:
        design = _core.statistics.Design(*self._split_variables(self.values), self.formula.terms)
        units, blocks, tree = None, None, None
        if self.units is not None:
            # The core knows a factor that is also the units by its name, which may be C(fly).
            spellings = {variable.sources[0]: variable.name for variable in self.formula.factors}
            units = core_units(self.units, spellings.get(self.units.name))
            blocks = None if self.units.name in spellings else self.units.blocks
        if self.tree is not None:
            tree = self.tree.native
            tree = tree.with_order(self.tree.by_name) if self.sorts_species else tree
        return design, _core.statistics.ModelOptions(
            self.ss_type,
            units,
            tree,
            self.errors,
            self.shuffle_rows,
            self.equal_spread,
            self.tree_lambda,
            [] if blocks is None else blocks.tolist(),
        )

    def _split_variables(
        self, values: dict[str, NDArray[Any]]
    ) -> tuple[list[_core.statistics.Factor], list[_core.statistics.Covariate]]:
        factors, covariates = [], []
        for name, column in values.items():
            if (levels := self.formula.variables[name].levels) is None:
                covariates.append(_core.statistics.Covariate(name, column))
            else:
                factors.append(core_factor(name, column, levels))
        return factors, covariates


def units_of_model(
    table: pd.DataFrame,
    units: Column | None,
    formula: Formula,
    values: dict[str, NDArray[Any]],
    sample: Sample,
) -> Units | None:
    """``find_units`` for a formula, whose nested factor comes before any other column."""
    factors = {variable.name: values[variable.name] for variable in formula.factors}
    nested = nested_units(formula.terms, factors) if isinstance(units, str) else None
    if nested is not None:
        source = formula.variables[nested.name].sources[0]
        if is_auto(units) or find_column(str(units), table.columns) == source:
            return Units(source, nested.codes)
    variables = [*formula.variables.values(), formula.response]
    found = find_units(
        table,
        units,
        list(factors.values()),
        sample,
        has_covariates=len(factors) < len(values),
        used={source for variable in variables if variable for source in variable.sources},
    )
    if found is None or not isinstance(units, str):
        return found
    own = {variable.name for variable in formula.factors if variable.sources[0] == found.name}
    if any(len(term) > 1 and own.intersection(term) for term in formula.terms):
        return found  # That term would leave no variation between the parts.
    return split_if_few(found, list(factors.values()), sample)


def core_units(units: Units, spelling: str | None = None) -> _core.statistics.Factor:
    name = spelling or units.name if units.column is None else f"{units.name} in each group"
    return core_factor(name, units.codes)


def core_factor(name: str, codes: IntArray, levels: Any = ()) -> _core.statistics.Factor:
    return _core.statistics.Factor(name, codes.tolist(), [str(level) for level in levels])


def read_error_terms(terms: list[Term], error: ErrorTerms) -> dict[Term, Term]:
    """For some of the terms, the term that each is tested against. ``()`` is the residuals."""

    def split(name: object) -> Term:
        if str(name).casefold() == RESIDUALS.casefold():
            return ()
        return tuple(part.strip() for part in str(name).split(":"))

    if error is None:
        return {}
    if isinstance(error, Mapping):
        return {split(term): split(other) for term, other in error.items()}
    if isinstance(error, str) or len(error) != len(terms):
        names = listing([":".join(term) for term in terms], 30)
        raise ValueError(f"error must name a term or '{RESIDUALS}' for each of {names}")
    return dict(zip(terms, map(split, error), strict=True))
