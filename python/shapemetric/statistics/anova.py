"""The analysis of variance of a fitted design."""

import warnings
from collections.abc import Mapping, Sequence
from typing import TypeAlias

import numpy as np
import pandas as pd

from shapemetric import _core
from shapemetric.statistics.design import Design, Term
from shapemetric.statistics.units import Outcome, Units
from shapemetric.support.arrays import FloatArray
from shapemetric.support.wording import listing

ErrorTerms: TypeAlias = Sequence[str] | Mapping[str, str] | None

RESIDUALS = "Residuals"


def anova_table(
    names: Sequence[str],
    df: Sequence[float],
    ss: Sequence[float],
    total: tuple[int, float],
    outcomes: Sequence[Outcome],
) -> pd.DataFrame:
    """The rows ``names``, of which the first were tested, and then the total's df and ss."""
    table = pd.DataFrame(
        {"df": np.array([*df, total[0]], np.int64), "ss": [*ss, total[1]]},
        index=pd.Index([*names, "Total"], name="term"),
    )
    table["ms"] = np.r_[np.divide(ss, df), np.nan]
    table["r_squared"] = np.r_[np.divide(ss, total[1]), np.nan]
    untested = [np.nan] * (len(table) - len(outcomes))
    for column in "f", "z", "p":
        table[column] = [getattr(outcome, column) for outcome in outcomes] + untested
    return table


def reduced_terms(terms: list[Term], term: Term, ss_type: int) -> list[Term]:
    """The terms that are fitted before ``term``."""
    if ss_type == 1:
        return terms[: terms.index(term)]
    if ss_type == 2:
        return [other for other in terms if not set(term.variables) <= set(other.variables)]
    return [other for other in terms if other is not term]


def error_places(design: Design, error: ErrorTerms) -> list[int]:
    """For each term, the place of the term that it is tested against, or -1 for the residuals."""
    names = [RESIDUALS] * len(design.terms)
    if isinstance(error, Mapping):
        for term, against in error.items():
            names[design.term_named(term)] = against
    elif error is not None:
        if isinstance(error, str) or len(error) != len(names):
            terms = listing([term.name for term in design.terms], 30)
            raise ValueError(f"error must name a term or '{RESIDUALS}' for each of {terms}")
        names = list(error)
    places = [
        -1 if str(name).casefold() == "residuals" else design.term_named(name) for name in names
    ]
    for place, other in enumerate(places):
        if place == other:
            raise ValueError(f"'{design.terms[place].name}' cannot be tested against itself")
    return places


def check_term(term: Term, df: int, reduced: list[Term]) -> None:
    """Refuse a term that adds nothing, and warn of one that adds less than its columns promise."""
    others = listing([other.name for other in reduced]) or "the intercept"
    if term.empty_cell and df:
        warnings.warn(
            f"'{term.name}' has an empty cell: no shape has {term.empty_cell}. It is tested on the "
            f"other cells, with {df} of its {len(term.columns)} degrees of freedom",
            stacklevel=3,
        )
    elif df == 0:
        cell = f" It has an empty cell: no shape has {term.empty_cell}." if term.empty_cell else ""
        raise ValueError(
            f"'{term.name}' is collinear with {others}, so it has nothing to explain.{cell} "
            "Leave one out or, if one is nested in the other, write outer / inner"
        )
    elif df < len(term.columns) and not term.blocks[0].outer:
        warnings.warn(
            f"'{term.name}' is partly collinear with {others}, and keeps {df} of its "
            f"{len(term.columns)} degrees of freedom",
            stacklevel=3,
        )


def test_by_units(
    units: Units,
    design: Design,
    vectors: FloatArray,
    hypotheses: list[_core.statistics.Hypothesis],
    shuffles: _core.statistics.Shuffles,
    run: _core.Execution,
) -> list[Outcome]:
    """A term that is constant in each unit is tested on the units' means, and any other within."""
    model = units.model(vectors, design.matrix, design.cells, run)
    outcomes = []
    for term, hypothesis in zip(design.terms, hypotheses, strict=True):
        tested, what = design.matrix[:, hypothesis.tested], f"'{term.name}'"
        if units.share(tested):
            error_df = model.residual_df if model.effect(hypothesis, run).df else 0
            units.warn_if_few(what, tested, error_df)
            outcomes.append(Outcome.of(model.test([hypothesis], shuffles, run)[0], error_df))
        else:
            reduced = design.matrix[:, hypothesis.reduced]
            outcomes.append(units.test_within(what, vectors, reduced, tested, shuffles, run))
    return outcomes
