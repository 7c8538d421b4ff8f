"""The true replicates, such as wells or animals: those that the user names, or else the likeliest.

A column is *nested* if each of its values lies within one group, and *crossed* if they recur in
several. A crossed column may hold donors who get every drug, tanks that are numbered anew under
each diet, or something that is no replicate at all. Its name tells which, or else the shapes do.
docs/models.md states the rule, under "Replicates".
"""

from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from shapemetric import _core
from shapemetric.shapes.columns import find_column
from shapemetric.shapes.gaps import is_missing
from shapemetric.statistics.column_roles import (
    is_fixed_in,
    is_trait,
    may_number_replicates,
    role_of,
    strict_role_of,
)
from shapemetric.statistics.numberings import (
    count_of,
    cross_codes,
    lies_within,
    parts_of_each,
    subdivides,
)
from shapemetric.statistics.shuffles import shuffles_from
from shapemetric.statistics.variables import Column, gather, levels_of
from shapemetric.statistics.vectors import Sample
from shapemetric.support.arrays import IntArray
from shapemetric.support.execution import execution
from shapemetric.support.notices import notify
from shapemetric.support.wording import listing

#: A test within fewer units than this cannot reach p = 0.05.
FEWEST_CROSSED = 6
# The test of whether a crossed column matters takes this many of its values, and of the groups.
_MOST_TESTED, _SHUFFLES = 12, 199
# The p below which it does. It is strict where a wrong choice would cost most: among rivals, and
# for a column with so few values that no effect could then be shown.
_STRICT_P, _LAX_P, _FEWEST_FOR_LAX = 0.05, 0.15, 4


@dataclass(frozen=True, eq=False)
class Units:
    """Which well, animal or image each shape belongs to."""

    name: str
    #: Each shape's unit, from 0.
    codes: IntArray
    #: If a unit is the part of one of the column's values that lies in one group, those values.
    column: IntArray | None = None
    #: If the units are wells, and their plates hold several groups, each shape's plate.
    plates: IntArray | None = None

    @property
    def count(self) -> int:
        return count_of(self.codes)

    @property
    def blocks(self) -> IntArray | None:
        """The column's values or the plates, if each holds several units to compare within it."""
        outer = self.plates if self.column is None else self.column
        return None if outer is None or parts_of_each(outer, self.codes).min() < 2 else outer

    def split(self, factors: Sequence[IntArray]) -> "Units":
        """Each unit's part in each combination of the factors."""
        parts = cross_codes([self.codes, *factors])
        return self if count_of(parts) == self.count else Units(self.name, parts, self.codes)


def find_units(
    table: pd.DataFrame,
    units: Column | None,
    factors: Sequence[IntArray],
    sample: Sample,
    *,
    has_covariates: bool = False,
    used: Collection[str] = (),
) -> Units | None:
    """What an argument ``units`` means. None says that every shape is a replicate of its own.

    ``table`` holds the columns of ``sample``, as ``gather`` gives them. Each of ``factors`` numbers
    the groups that are compared, from 0. A formula has ``used`` some of the columns.
    """
    if units is None:
        return None
    if not is_auto(units):
        name = find_column(units, table.columns) if isinstance(units, str) else "units"
        given = Units(name, levels_of(table, units, "unit")[1])
        return given if name in used else _on_plates(table, given, factors)

    columns = [
        one if one.name in used else _on_plates(table, one, factors)
        for one in repeating_columns(table)
    ]
    columns = [one for one in columns if one.count < len(table)]
    nested = _find_nested(table, columns, factors, used)
    if nested is not None:  # Only a coarser column can take its place.
        columns = [one for one in columns if subdivides(nested.codes, one.codes)]
    named, doubtful = _find_crossed(table, columns, factors, has_covariates, used)
    if not factors:
        return _coarsest(named) if named else None
    chosen = nested or max(named, key=lambda one: one.count, default=None)
    if doubtful or any(one is not chosen for one in named):
        chosen = _find_by_shapes(sample, named, doubtful, chosen, factors) or chosen

    if chosen in doubtful:
        notify(
            f"the groups' differences change from one '{chosen.name}' to the next, so these are "
            "taken as the replicates. If it is a factor, add it to the formula; or name others "
            "with units= (--units), or none with units=None"
        )
    elif chosen is not None and role_of(chosen.name, table) == "other":
        notify(
            f"the {chosen.count:,} values of '{chosen.name}' each lie within one group, so they "
            "are taken as the replicates. If shapes are independent, pass units=None (--units none)"
        )
    return chosen


def split_if_few(units: Units, factors: Sequence[IntArray], sample: Sample) -> Units:
    """Where too few units hold several groups for a test within them, each one's part in a group.

    That is right both for tanks that are numbered anew under each diet, and for donors whose cells
    get every drug. A unit is not split by a factor across which its parts stay alike, as the two
    sexes of one tank do.
    """
    others = _other_factors(factors, units)
    crossing = [one for one in others if not lies_within(units.codes, one)]
    parts = units.split(crossing)
    shared = np.sum(parts_of_each(units.codes, parts.codes) > 1)
    is_nested = len(crossing) < len(others)
    if is_nested or shared >= FEWEST_CROSSED or parts.count == len(parts.codes):
        return units

    def stay_alike(across: IntArray) -> bool:
        rest = [one for one in crossing if one is not across]
        return bool(rest) and _interaction_p(sample, units, rest, crossing, parts) <= _LAX_P

    return units.split([one for one in crossing if not stay_alike(one)])


def units_of_covariation(sample: Sample, units: Column | None) -> tuple[str | None, list[int]]:
    """The name and numbers of the replicates that a slope would have. Empty without any."""
    found = find_units(gather(sample), units, [], sample, has_covariates=True)
    return (None, []) if found is None else (found.name, found.codes.tolist())


def is_auto(units: object) -> bool:
    return isinstance(units, str) and units == "auto"


def nested_units(terms: Sequence[Sequence[str]], factors: Mapping[str, IntArray]) -> Units | None:
    """The factor that a formula nests: fly, in ``g / fly`` or, if its names say so, ``g + fly``."""
    present = {frozenset(term) for term in terms}
    found = []
    for term in terms:
        if not all(name in factors for name in term):
            continue
        codes = cross_codes([factors[name] for name in term])
        inner = [name for name in term if frozenset([name]) not in present]
        if len(term) == 1:
            others = (factors.get(other[0]) for other in terms if len(other) == 1)
            outer = [one for one in others if one is not None and subdivides(codes, one)]
            inner = list(term) if outer else []
        else:
            outer = [factors[name] for name in term if name not in inner]
        is_replicate = inner and outer and not any(is_trait(name) for name in inner)
        if is_replicate and count_of(cross_codes(outer)) < count_of(codes) < len(codes):
            found.append(Units(inner[-1], codes))
    return _coarsest(found) if found else None


def _is_number(column: "pd.Series[Any]") -> bool:
    return column.infer_objects().dtype.kind in "iuf"


def _on_plates(table: pd.DataFrame, wells: Units, factors: Sequence[IntArray]) -> Units:
    """Well A1 of one plate is not that of another. Any other units stay as they are."""
    holders = [one for name, one in table.items() if is_fixed_in(wells.name, str(name))]
    if not holders:
        return wells
    plates = cross_codes([pd.factorize(one, use_na_sentinel=False)[0] for one in holders])
    hold_groups = not any(lies_within(plates, factor) for factor in factors)
    codes = cross_codes([wells.codes, plates])
    return Units(wells.name, codes, plates=plates if hold_groups and plates.any() else None)


def repeating_columns(table: pd.DataFrame) -> Iterator[Units]:
    """Those whose values repeat and are no fractions. A gap is a value of its own."""
    for name, column in table.items():
        values = column.to_numpy()
        if values.dtype.kind == "f" and (values % 1 > 0).any():
            continue
        codes = pd.factorize(values.astype(str) if values.dtype.kind == "O" else values, True)[0]
        if count_of(codes) < len(codes) and not (gaps := is_missing(values)).all():
            codes[gaps] = len(codes) + np.arange(gaps.sum())
            codes = pd.factorize(codes, sort=True)[0]
            if 1 < count_of(codes) < len(codes):
                yield Units(str(name), codes)


def _other_factors(factors: Sequence[IntArray], units: Units) -> list[IntArray]:
    """The factors, without the units' own."""
    return [
        one for one in factors if count_of(one) != units.count or not lies_within(one, units.codes)
    ]


def _find_nested(
    table: pd.DataFrame, found: Sequence[Units], factors: Sequence[IntArray], used: Collection[str]
) -> Units | None:
    """The coarsest column whose values lie each within one group."""
    columns = {one.name: one.codes for one in found}
    roles = {name: role_of(name, table) for name in columns}
    nested = [
        one
        for one in found
        if one.name not in used
        and _is_nested_replicate(one, roles, columns, factors)
        and (roles[one.name] != "other" or _may_name_units(table[one.name], one))
    ]
    # Numbers under an unknown name may be a measurement with ties, so they come last.
    words = [one for one in nested if roles[one.name] != "other" or not _is_number(table[one.name])]
    likeliest = sorted(words or nested, key=lambda one: roles[one.name] == "other")
    return _coarsest(likeliest) if likeliest else None


def _may_name_units(column: "pd.Series[Any]", units: Units) -> bool:
    """Unlike a remark or a measurement with ties, it is complete, and most shapes share a value."""
    is_shared = np.bincount(units.codes)[units.codes] > 1
    return bool(is_shared.mean() >= 0.75 and not is_missing(column.to_numpy()).any())


def _is_nested_replicate(
    units: Units,
    roles: Mapping[str, str],
    columns: Mapping[str, IntArray],
    factors: Sequence[IntArray],
) -> bool:
    outer = [factor for factor in factors if lies_within(units.codes, factor)]
    if roles[units.name] == "trait" or not outer:
        return False
    groups = cross_codes(outer)
    if units.count == count_of(groups):  # the groups under another name
        return False
    if roles[units.name] != "other":
        return True
    # An unknown name must divide most groups, and not just as another column, such as sex, does.
    return bool(np.mean(parts_of_each(groups, units.codes) > 1) > 0.5) and not any(
        roles[name] in ("trait", "other")
        and subdivides(units.codes, codes)
        and count_of(cross_codes([groups, codes])) == units.count
        for name, codes in columns.items()
    )


def _find_crossed(
    table: pd.DataFrame,
    found: Sequence[Units],
    factors: Sequence[IntArray],
    has_covariates: bool,
    used: Collection[str],
) -> tuple[list[Units], list[Units]]:
    """The columns that are named as replicates, and those that may hold such."""
    named, doubtful = [], []
    for one in found:
        others = _other_factors(factors, one)
        if any(lies_within(factor, one.codes) for factor in others):
            continue  # It holds whole groups, as a genus does its species.
        parts = one.split(others)
        repeats = parts.count < len(table)
        is_crossed = bool(others) and not any(lies_within(one.codes, factor) for factor in others)
        is_unused = one.name not in used and len(others) == len(factors)
        if strict_role_of(one.name, table) == "replicate":
            allows_paired_test = is_unused and one.count >= FEWEST_CROSSED
            if (repeats and is_crossed) or (allows_paired_test and (repeats or has_covariates)):
                named.append(one)
        elif (
            is_crossed
            and is_unused
            and _may_name_units(table[one.name], parts)
            and may_number_replicates(one.name, table)
        ):
            doubtful.append(one)
    return named, doubtful


def _find_by_shapes(
    sample: Sample,
    named: Sequence[Units],
    doubtful: Sequence[Units],
    default: Units | None,
    factors: Sequence[IntArray],
) -> Units | None:
    """The coarsest column with which the groups' differences change more than with ``default``."""

    def matters(one: Units, rivals: int) -> bool:
        others = _other_factors(factors, one)
        finer = default.split(others) if default and subdivides(default.codes, one.codes) else None
        is_lax = rivals == 1 and one.count >= _FEWEST_FOR_LAX
        most_p = _LAX_P if is_lax else max(_STRICT_P / rivals, 1 / (_SHUFFLES + 1))
        return bool(others) and _interaction_p(sample, one, others, others, finer) <= most_p

    found = [one for one in named if matters(one, len(named))]
    coarser = [one for one in doubtful if all(lies_within(f.codes, one.codes) for f in found)]
    found += [one for one in coarser if matters(one, len(coarser))]
    return _coarsest(found) if found else None


def _interaction_p(
    sample: Sample,
    column: Units,
    factors: Sequence[IntArray],
    all_factors: Sequence[IntArray],
    units: Units | None,
) -> float:
    """The p of a column's interaction with some factors, after its own effect and that of all."""
    groups = cross_codes(factors)
    rows = (column.codes < _MOST_TESTED) & (groups < _MOST_TESTED)

    def factor(name: str, codes: IntArray) -> _core.statistics.Factor:
        return _core.statistics.Factor(name, pd.factorize(codes[rows])[0].tolist(), [])

    variables = {"column": column.codes, "all": cross_codes(all_factors), "groups": groups}
    terms = [("column",), ("all",), ("column", "groups")]
    design = _core.statistics.Design([factor(*one) for one in variables.items()], [], terms)
    replicates = None if units is None else factor("units", units.codes)
    options = _core.statistics.ModelOptions(1, replicates, None, {}, False, False, None, [])
    try:
        vectors = sample.space().vectors[rows]
        with execution(sample.n_jobs) as run:
            fit = _core.statistics.ModelFit(vectors, design, options, run)
            return fit.anova(shuffles_from(_SHUFFLES, 0), run).terms[-1].test.p
    except ValueError:  # The shapes are all alike, or too few of the combinations occur.
        return 1.0


def _coarsest(found: Sequence[Units]) -> Units:
    chosen = min(found, key=lambda one: one.count)
    if rivals := [one.name for one in found if not lies_within(one.codes, chosen.codes)]:
        raise ValueError(
            f"{listing([chosen.name, *rivals])} could each be the replicates, and none holds the "
            "others. Name one with units= (--units), or pass units=None (--units none) if every "
            "shape is independent"
        )
    return chosen
