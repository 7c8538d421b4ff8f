"""Comparing the groups of a fitted model: their mean shapes, and their spreads."""

import itertools
import warnings
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from shapemetric import _core
from shapemetric.statistics.design import Design
from shapemetric.statistics.formula import parse
from shapemetric.statistics.units import Outcome, Units
from shapemetric.statistics.variables import column_name, combined, levels_of
from shapemetric.support.arrays import FloatArray, IntArray
from shapemetric.support.wording import listing

MOST_PAIRS = 20_000


@dataclass(frozen=True)
class Fit:
    """A design fitted to vectors."""

    design: Design
    vectors: FloatArray
    native: _core.statistics.LinearModel
    coefficients: FloatArray

    @property
    def residuals(self) -> FloatArray:
        return self.vectors - self.design.matrix @ self.coefficients

    def determines(self, rows: FloatArray) -> Any:
        """For each row of a design, whether the data determine its prediction."""
        return np.isfinite(rows).all(axis=1) & np.array(self.native.estimable(np.nan_to_num(rows)))


class Groups:
    """The combinations of one or more columns. That of levels a and b is named "a.b"."""

    def __init__(self, table: pd.DataFrame, columns: str | Sequence[str]) -> None:
        given = [columns] if isinstance(columns, str) else list(columns)
        if (
            not given
            or not all(isinstance(name, str) for name in given)
            or len(given) > len(table.columns)
        ):
            raise ValueError("groups must be a column's name, or a list of names")
        if len(given) == 1 and given[0] not in table.columns:
            given = [name.strip() for name in given[0].split(":")]
        self.columns = [column_name(name, table.columns) for name in given]
        levels, codes = zip(
            *(levels_of(table, name, "group") for name in self.columns), strict=True
        )
        self.first, self.codes = combined(codes, len(table))
        parts = [
            level[code[self.first]].tolist() for level, code in zip(levels, codes, strict=True)
        ]
        joined = [".".join(map(str, one)) for one in zip(*parts, strict=True)]
        self.names: list[Any] = parts[0] if len(parts) == 1 else joined

    def pairs(self, control: object) -> IntArray:
        """Rows of (group, against): every pair, or each other group and the control."""
        count = len(self.names)
        if count < 2:
            raise ValueError(f"there is only one group, '{self.names[0]}'")
        if control is not None:
            if (place := _place_of(control, self.names)) is None:
                known = listing(self.names, 30)
                raise ValueError(f"the control '{control}' is not among the groups: {known}")
            return np.array([(other, place) for other in range(count) if other != place])
        if count * (count - 1) // 2 > MOST_PAIRS:
            raise ValueError(f"{count} groups make over {MOST_PAIRS} pairs: name a control")
        return np.array([(b, a) for a, b in itertools.combinations(range(count), 2)])

    def table(
        self, pairs: IntArray, columns: dict[str, Any], outcomes: list[Outcome]
    ) -> pd.DataFrame:
        group, against = ([self.names[i] for i in side] for side in pairs.T)
        p = np.array([outcome.p for outcome in outcomes])
        tests = {"z": [outcome.z for outcome in outcomes], "p": p}
        adjusted = {"p_adjusted": _core.statistics.holm_adjusted(p)}
        return pd.DataFrame({"group": group, "against": against} | columns | tests | adjusted)


def implied_factor(design: Design, control: object) -> str:
    """The column of the only factor that can be meant."""
    levels = {design.variables[name].sources[0]: one for name, one in design.factors.items()}
    found = [name for name, one in levels.items() if _place_of(control, one.tolist()) is not None]
    if len(levels) == 1 or len(found) == 1:
        return (found or list(levels))[0]
    if not levels:
        raise ValueError("the model has no factor to compare; write C(dose) for numbered groups")
    raise ValueError(
        f"name the factor whose levels to compare (--pairwise): {listing(list(levels))}"
    )


def _place_of(control: object, names: list[Any]) -> int | None:
    text = ".".join(map(str, control)) if isinstance(control, tuple) else str(control)
    for spell in str, _as_number, str.casefold:
        found = [i for i, name in enumerate(names) if spell(str(name)) == spell(text)]
        if len(found) == 1:
            return found[0]
    return None


def _as_number(text: str) -> object:
    try:
        return float(text)
    except ValueError:
        return text


def mean_rows(fit: Fit, groups: Groups) -> tuple[FloatArray, FloatArray]:
    """The design's rows for each group's least-squares mean, with the covariates at their mean.

    The first keep each group's own mix of the other factors. The second give all groups one mix.
    """
    design = fit.design
    factors = {design.variables[name].sources[0]: name for name in design.factors}
    for column in groups.columns:
        if column not in factors:
            raise ValueError(
                f"'{column}' is not a factor of the model: add it to the formula, "
                f"as C({column}) if it holds numbers"
            )
    first, cells = design.combinations(list(design.factors))
    rows = design.at_mean({name: design.values[name][first] for name in design.factors}, len(first))
    own = np.zeros((len(groups.names), design.width))
    np.add.at(own, groups.codes[first], rows * np.bincount(cells)[:, None])
    own /= np.bincount(groups.codes)[:, None]
    if not fit.determines(own).all():
        raise ValueError("the groups' means are confounded with a covariate of the model")
    levels = {factors[name]: design.values[factors[name]][groups.first] for name in groups.columns}
    common = design.averaged(levels, len(own))
    return own, common if fit.determines(common).all() else own


def compare_means(
    fit: Fit,
    groups: Groups,
    pairs: IntArray,
    units: Units | None,
    null: list[int] | None,
    shuffles: _core.statistics.Shuffles,
    run: _core.Execution,
) -> pd.DataFrame:
    own, common = (rows[pairs[:, 0]] - rows[pairs[:, 1]] for rows in mean_rows(fit, groups))
    if units is not None:
        outcomes = _contrasts_by_units(fit, groups, pairs, common, units, shuffles, run)
    else:
        if null is None:
            tests = fit.native.test_contrasts(common, shuffles, run)
        else:
            tests = fit.native.test_distances(own, null, shuffles, run)
        outcomes = [Outcome.of(test, fit.native.residual_df) for test in tests]
    residuals = fit.residuals
    halves = {g: _between_halves(residuals, groups.codes == g, units) for g in set(pairs[:, 1])}
    columns = {
        "distance": np.linalg.norm(own @ fit.coefficients, axis=1),
        "adjusted_distance": np.linalg.norm(common @ fit.coefficients, axis=1),
        "between_halves": [halves[group] for group in pairs[:, 1]],
    }
    if len(pairs) > 0.05 * (shuffles.count + 1) >= 1:
        message = f"with {len(pairs)} comparisons, no adjusted p can reach 0.05"
        warnings.warn(f"{message} in under {20 * len(pairs) - 1} permutations", stacklevel=3)
    return groups.table(pairs, columns, outcomes)


def _contrasts_by_units(
    fit: Fit,
    groups: Groups,
    pairs: IntArray,
    contrasts: FloatArray,
    units: Units,
    shuffles: _core.statistics.Shuffles,
    run: _core.Execution,
) -> list[Outcome]:
    """Two groups that occur in the same units are compared within those, and others between."""
    from scipy.linalg import null_space

    design, what = fit.design.matrix, f"the levels of {listing(groups.columns)}"

    def between(rows: Any, tested: FloatArray) -> list[Outcome]:
        chosen = units.among(rows)
        model = chosen.model(fit.vectors[rows], design[rows], fit.design.cells[rows], run)
        known = model.estimable(tested)
        chosen.warn_if_few(what, groups.codes[rows], model.residual_df if all(known) else 0)
        tests = zip(model.test_contrasts(tested, shuffles, run), known, strict=True)
        return [Outcome.of(test, model.residual_df if ok else 0) for test, ok in tests]

    if units.share(groups.codes):
        return between(slice(None), contrasts)
    outcomes = []
    for pair, row in zip(pairs, contrasts[:, None], strict=True):
        if np.intersect1d(*(units.codes[groups.codes == group] for group in pair)).size:
            reduced, tested = design @ null_space(row), design @ row.T
            outcomes.append(units.test_within(what, fit.vectors, reduced, tested, shuffles, run))
        else:
            outcomes += between(np.isin(groups.codes, pair), row)
    return outcomes


def _between_halves(residuals: FloatArray, members: Any, units: Units | None) -> float:
    rows = residuals[members] if units is None else units.among(members).means(residuals[members])
    return _core.statistics.distance_between_halves(rows)


def null_columns(design: Design, null: str, table: pd.DataFrame) -> list[int]:
    terms = [design.terms[design.term_named(":".join(term))] for term in parse(null, table)[0]]
    return design.columns_of(terms)


def disparities(fit: Fit, groups: Groups) -> pd.DataFrame:
    sums, counts = np.bincount(groups.codes, _squares(fit)), np.bincount(groups.codes)
    columns = {"n": counts, "variance": sums / counts, "partial": sums / (counts.sum() - 1)}
    return pd.DataFrame(columns, index=pd.Index(groups.names, name="group"))


def compare_disparities(
    fit: Fit,
    groups: Groups,
    pairs: IntArray,
    units: Units | None,
    shuffles: _core.statistics.Shuffles,
    run: _core.Execution,
) -> pd.DataFrame:
    squares, codes = _squares(fit), groups.codes
    if units is not None:
        if not units.share(codes):
            raise ValueError(f"to compare disparities, each '{units.name}' must lie in one group")
        units.warn_if_few("disparities", codes, len(units) - len(groups.names))
        squares, codes = units.means(squares[:, None])[:, 0], codes[units.first]
    tests = _core.statistics.test_differences(
        squares, codes.tolist(), pairs.tolist(), shuffles, run
    )
    variances = disparities(fit, groups)["variance"].to_numpy()
    columns = {"difference": variances[pairs[:, 0]] - variances[pairs[:, 1]]}
    return groups.table(pairs, columns, [Outcome.of(test, 1) for test in tests])


def _squares(fit: Fit) -> FloatArray:
    return np.asarray(np.sum(fit.residuals**2, axis=1))
