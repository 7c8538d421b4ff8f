"""Linear models of shape."""

from collections.abc import Mapping, Sequence
from contextlib import AbstractContextManager
from dataclasses import replace
from functools import cached_property
from numbers import Real
from typing import Any, Literal

import numpy as np
import pandas as pd

from shapemetric import _core
from shapemetric.metrics.base import Metric
from shapemetric.shapes.columns import find_column
from shapemetric.shapes.unit_mixes import refuse_size_conflict
from shapemetric.statistics.anova import RESIDUALS, anova_table
from shapemetric.statistics.comparisons import Grouping, implied_factor
from shapemetric.statistics.formula import Formula, Variable
from shapemetric.statistics.formula_syntax import Syntax, read_formula
from shapemetric.statistics.geometry import measurements_of
from shapemetric.statistics.measurements import kind_of
from shapemetric.statistics.shuffles import Permutations, are_of_shapes, shuffles_from
from shapemetric.statistics.sizes import (
    SCALED_MEASUREMENTS,
    no_size,
    were_scaled,
    with_true_areas,
    with_true_sizes,
)
from shapemetric.statistics.specification import (
    ErrorTerms,
    Specification,
    read_error_terms,
    units_of_model,
)
from shapemetric.statistics.spreads import Spreads
from shapemetric.statistics.study import Study
from shapemetric.statistics.trees import TreeSource
from shapemetric.statistics.units import is_auto
from shapemetric.statistics.variables import Column, Data, gather, levels_of
from shapemetric.statistics.vectors import Sample, Space, SpaceName
from shapemetric.support.arrays import as_flag, as_integer
from shapemetric.support.execution import execution
from shapemetric.support.notices import notify
from shapemetric.support.seeds import RandomState
from shapemetric.support.wording import simplified


def linear_model(
    metric: Metric | None,
    X: Any,
    formula: str,
    data: Data = None,
    *,
    ss_type: int = 2,
    units: Column | None = "auto",
    equal_spread: bool = False,
    error: ErrorTerms = None,
    tree: TreeSource | None = None,
    tree_lambda: float | None = None,
    pagel_lambda: float | None = None,
    tips: str | None = None,
    drop_incomplete: bool = False,
    space: SpaceName = "auto",
    shuffle: Literal["residuals", "rows"] = "residuals",
    n_permutations: Permutations = 999,
    random_state: RandomState = None,
    n_jobs: int | None = None,
    progress: bool = False,
) -> "LinearModel":
    """Explain shape by factors and covariates, and test each term (Procrustes ANOVA).

    Time and memory grow in proportion to the number of shapes. For geomorph's test, pass
    ``ss_type=1, units=None, equal_spread=True`` and, with a tree, ``tree_lambda=1``.

    Parameters
    ----------
    metric
        Any metric, or None if ``X`` is already a table of numbers.
    X
        The shapes or, with ``metric=None``, an array (n, coordinates).
    formula
        The terms, as in R: ``a + b``, the interaction ``a:b``, ``a * b`` for all three, and
        ``a / b`` for b nested in a. Text columns are factors and numbers are covariates;
        ``factor(dose)`` makes a factor of numbers, and ``I(pond)`` a covariate of those that could
        name groups, which are otherwise refused. Put backticks around a name with spaces.
        Arithmetic and functions such as ``log``, ``poly`` and ``I(age^2)`` are computed.
        With no left side, ``shape ~`` or ``coords ~``, shape is tested. Any other left side is a
        column or a measurement to test instead, as in ``area ~ drug``.
    data
        A DataFrame or mapping with one row per shape, matched by name if both sides have names,
        and else by position. Its columns join those of ``X``: the
        metadata, ``label``, ``size`` and ``log_size``.
    ss_type
        Each term is tested after 1: the earlier terms; 2: all terms that do not contain it;
        3: all other terms, with sum contrasts.
    units
        The column that names the true replicates, such as wells or animals, or one value per
        shape. Units are shuffled whole, which changes f, z and p only. "auto" takes the factor that
        the formula nests, or else the coarsest column whose values repeat within the groups, even
        if each group numbers them anew; it finds none with ``error``, ``tree`` or given shuffles
        of the shapes. Wells on different plates are different units. None shuffles single shapes.
    equal_spread
        Assume that all groups vary equally, and count units equally whatever their size.
    error
        For each term, the term or "Residuals" that it is tested against: a list, or a mapping
        from some of the terms. That term's levels are then its units. With ``equal_spread``, f is
        the plain ratio of their mean squares.
    tree
        A Newick file or text, for phylogenetic generalised least squares.
    tree_lambda, pagel_lambda
        Pagel's lambda, under either name. From 0 to 1, it multiplies the covariances between the
        tree's species. By default it is estimated.
    tips
        The column that names each shape's tip. By default the names of ``X``, the index of
        ``data``, or else the column that holds the tips' names.
    drop_incomplete
        List and leave out the shapes that lack a value of the formula, a unit or a tip.
    space
        Where shapes become vectors: the "tangent" space at their mean, or the "embedding". "auto"
        takes the tangent space unless the metric has none, or it would distort the distances.
    shuffle
        The "residuals" of each term's reduced model, or the "rows" themselves.
    n_permutations
        The number of shuffles. The least p is 1 / (n_permutations + 1). To repeat another
        program's test, pass its shuffles as an integer array (permutations, n).
    random_state
        Makes z and p repeatable. Nothing else depends on it.
    n_jobs, progress
        The threads to use, and whether to draw a progress bar.

    Examples
    --------
    >>> from shapemetric import ProcrustesMetric
    >>> from shapemetric.datasets import make_phantom
    >>> fit = linear_model(ProcrustesMetric(), make_phantom(50, random_state=0), "label")
    >>> fit.table.index.tolist(), float(fit.table.loc["label", "p"]), fit.space
    (['label', 'Residuals', 'Total'], 0.001, 'tangent')
    """
    ss_type = as_integer(ss_type, "ss_type", 1, 3)
    if shuffle not in ("residuals", "rows"):
        raise ValueError(f"shuffle must be 'residuals' or 'rows', not {shuffle!r}")
    shuffles = shuffles_from(n_permutations, random_state)
    if tree_lambda is None:
        tree_lambda = pagel_lambda
    if not isinstance(tree_lambda, Real | None):
        raise ValueError(f"tree_lambda must be from 0 to 1, or None, not {tree_lambda!r}")
    syntax = read_formula(formula)
    drop_incomplete = as_flag(drop_incomplete, "drop_incomplete")
    sample = Sample.of(metric, X, n_jobs, progress)
    table = _with_variables(syntax, sample, gather(sample, data, absent_ok=drop_incomplete))

    if is_auto(units) and (
        tree is not None or error is not None or are_of_shapes(n_permutations, len(sample))
    ):
        units = None
    study = Study.of(sample, table, tree, tips)
    if drop_incomplete:
        named = [units] if isinstance(units, str) and not is_auto(units) else []
        kept = study.find_complete([*syntax.columns, *named])
        if units is not None and not isinstance(units, str):
            units = levels_of(table, units, "unit")[1][kept]
        study = study.only(kept)
    sample, table = study.sample, study.table

    parsed = Formula.of(syntax, table)
    values = {name: variable.values(table) for name, variable in parsed.variables.items()}
    if parsed.response is not None:
        sample = _sample_of_response(parsed.response, parsed, table, sample)
    specification = Specification(
        formula=parsed,
        values=values,
        ss_type=ss_type,
        units=units_of_model(table, units, parsed, values, sample),
        tree=study.pruned_tree(),
        errors=read_error_terms(parsed.terms, error),
        shuffle_rows=shuffle == "rows",
        equal_spread=as_flag(equal_spread, "equal_spread"),
        tree_lambda=None if tree is None else tree_lambda,
        sorts_species=not are_of_shapes(n_permutations, len(sample)),
    )
    specification.check(len(table))
    factors = {} if equal_spread else {one.name: values[one.name] for one in parsed.factors}
    tested = sample.space_for_factors(space, factors.values())
    spreads = {}
    if space == "auto" and tested.name == "embedding":
        spreads = {name: Spreads.of_vectors(tested.vectors, one) for name, one in factors.items()}
    return LinearModel(formula, table, specification, tested, shuffles, spreads)


def _with_variables(syntax: Syntax, sample: Sample, table: pd.DataFrame) -> pd.DataFrame:
    """With the sizes and the measurements that the formula names. A user's column comes first."""
    if sample.metric is None or sample.shapes is None:
        return table
    if sizes := [name for name in syntax.columns if simplified(name) in ("size", "logsize")]:
        table = with_true_sizes(sample, table)
        for name in sizes:
            if simplified(name) not in map(simplified, table.columns):
                refuse_size_conflict(sample.shapes)
                raise no_size(name)
    if "area" in map(simplified, syntax.columns):
        table = with_true_areas(sample, table)
    taken = {simplified(name) for name in table.columns}
    wanted = {simplified(name) for name in syntax.left.columns.values()} if syntax.left else set()
    if wanted <= taken:
        return table
    if (wanted - taken) & {*map(simplified, SCALED_MEASUREMENTS)}:
        refuse_size_conflict(sample.shapes)
    kind = kind_of(sample.shapes, sample.metric.kind)
    found = measurements_of(sample.shapes, kind, sample.n_jobs)
    new = [name for name in found.columns if simplified(name) not in taken]
    for name in SCALED_MEASUREMENTS.intersection(new):
        if simplified(name) in wanted and were_scaled(sample):
            raise no_size(name)
    return table.assign(**{name: found[name].to_numpy() for name in new})


def _sample_of_response(
    response: Variable, formula: Formula, table: pd.DataFrame, shapes: Sample
) -> Sample:
    """The numbers of a formula's left side, which are tested in place of the shapes."""
    for name, variable in formula.variables.items():
        if set(response.sources) <= set(variable.sources):
            raise ValueError(f"'{response.name}' cannot be explained by itself: leave out '{name}'")
    values = response.values(table)
    if (values == values[0]).all():
        raise ValueError(f"'{response.name}' is the same for every shape: there is nothing to test")
    numbers = values[:, 0] if values.shape[1] == 1 else values
    return Sample.of(None, numbers, shapes.n_jobs, shapes.progress)


class LinearModel:
    """What ``linear_model`` returns. It is made by that function, and not directly.

    Attributes
    ----------
    table
        A DataFrame with a row for each term, "Residuals" and "Total". Its columns are the degrees
        of freedom df, the sum of squares ss, the mean square ms, the share of the total
        r_squared, the ratio f, the effect size z, and p.
    units, tree_lambda
        The name of the replicates, and Pagel's lambda, as they were used. None without them.
    choices
        Those two, ``ss_type``, ``equal_spread`` and ``space``, by name. Every table of this fit
        has them as its ``attrs``.
    errors
        For each term, what its f divides by, and that error's degrees of freedom.
    response
        What was tested: "shape", or the formula's left side.
    space
        Where the test was made: "tangent", "embedding" or, for plain numbers, "coordinates".
    metric, formula, data
        The metric, the formula, and a DataFrame of every variable that it could use. The metric is
        None if plain numbers were tested.
    """

    def __init__(
        self,
        formula: str,
        data: pd.DataFrame,
        specification: Specification,
        space: Space,
        shuffles: _core.statistics.Shuffles,
        spreads: Mapping[str, Spreads],
    ) -> None:
        self.formula, self.data, self.space = formula, data, space.name
        self.metric = space.sample.metric
        left = specification.formula.response
        self.response = "shape" if left is None else left.name
        self._specification, self._space, self._shuffles = specification, space, shuffles

        fit = self._fit
        self.units = None if specification.units is None else specification.units.name
        self.tree_lambda = fit.tree_lambda()
        self._specification = replace(specification, tree_lambda=self.tree_lambda)
        self.choices: dict[str, Any] = {
            "ss_type": specification.ss_type,
            "units": self.units,
            "equal_spread": specification.equal_spread,
            "tree_lambda": self.tree_lambda,
            "space": self.space,
        }
        with self._execution() as run:
            anova = fit.anova(shuffles, run)
        for notice in anova.notices:
            notify(notice)
        rows = anova.terms
        for row in rows:
            if row.term in spreads:
                levels = f"the levels of '{row.term}'"
                spreads[row.term].refuse_if_feigned(levels, row.ss, row.test, self.space)
        self.table = anova_table(
            [*(row.term for row in rows), RESIDUALS],
            [*(row.df for row in rows), anova.residual_df],
            [*(row.ss for row in rows), anova.residual_ss],
            (len(data) - 1, anova.total_ss),
            [row.test for row in rows],
        )
        self._with_choices(self.table)
        errors = {"error": [row.error for row in rows], "error_df": [row.error_df for row in rows]}
        self.errors = pd.DataFrame(errors, index=self.table.index[:-2])

    @cached_property
    def _fit(self) -> _core.statistics.ModelFit:
        return self._specification.fit(self._space.vectors)

    @cached_property
    def _drawable(self) -> tuple[Space, _core.statistics.ModelFit]:
        """The same model, in a space that leads back to shapes."""
        space = self._space.drawable()
        return space, self._fit if space is self._space else self._specification.fit(space.vectors)

    def __getstate__(self) -> dict[str, Any]:
        """Without the core's fits. They are made again when needed, which repeats no shuffle."""
        return {key: value for key, value in vars(self).items() if key not in ("_fit", "_drawable")}

    def _execution(self) -> AbstractContextManager[_core.Execution]:
        return execution(self._space.sample.n_jobs, self._space.sample.progress, "shuffles")

    def _with_choices(self, table: pd.DataFrame, **others: object) -> pd.DataFrame:
        table.attrs.update(self.choices | others)
        return table

    def describe_choices(self) -> str:
        """``choices`` in words.

        Examples
        --------
        >>> linear_model(None, [1, 3, 4, 8], "age", {"age": [0, 1, 2, 3]}).describe_choices()
        'type 2 sums of squares, unequal spread allowed, 999 permutations of single shapes'
        """
        model = self._specification
        spread = "equal spread assumed" if model.equal_spread else "unequal spread allowed"
        tree = "" if self.tree_lambda is None else f", on a tree with lambda {self.tree_lambda:.3g}"
        units = f"{model.units.count} whole '{self.units}'" if model.units else "single shapes"
        if model.units and model.units.column is not None:
            units += ", each taken within one group"
        return (
            f"type {model.ss_type} sums of squares, {spread}, {self._shuffles.count} permutations "
            f"of {units}{tree}"
        )

    def __repr__(self) -> str:
        terms = " + ".join(map(":".join, self._specification.formula.terms)) or "1"
        where = {"tangent": " in the tangent space", "embedding": " in the embedding"}
        return (
            f"{self.response} ~ {terms}: {len(self.data)} shapes{where.get(self.space, '')}, "
            f"{self.describe_choices()}\n"
            + self.table.to_string(na_rep="", float_format="{:.4g}".format)
        )

    def pairwise(
        self,
        groups: str | Sequence[str] | None = None,
        control: object = None,
        *,
        null: str | None = None,
    ) -> pd.DataFrame:
        """Compare the mean shapes of groups, with the covariates held at their mean.

        Parameters
        ----------
        groups
            A factor of the model, or several, whose combinations are then named "a.b". By default
            the model's only factor, or the one that has the level ``control``.
        control
            Compare every other group with this one only.
        null
            A formula of some of the model's terms. Its residuals are shuffled and ``distance`` is
            tested, as in geomorph, which assumes equal spread. By default each pair is tested
            against the model in which only that pair is equal, so that a strong effect elsewhere
            does not hide it.

        Returns
        -------
        DataFrame
            One row per pair: group, against, and

            - distance: between their least-squares means;
            - adjusted_distance: the same, once both have the whole sample's mix of the other
              factors. This is what is tested. It differs in unbalanced designs only;
            - between_halves: the distance that chance gives between random halves of ``against``,
              or of its units. NaN if it has only one;
            - z, p and p_adjusted, which has Holm's correction for the number of rows.

        Examples
        --------
        >>> data = {"drug": ["none"] * 4 + ["a"] * 4 + ["b"] * 4}
        >>> fit = linear_model(None, [1, 2, 1, 2, 1, 2, 2, 1, 6, 7, 6, 7], "drug", data)
        >>> fit.pairwise("drug", control="none")[["group", "distance"]].round(6).values.tolist()
        [['a', 0.0], ['b', 5.0]]
        """
        formula = self._specification.formula
        found = Grouping(self.data, implied_factor(formula, control) if groups is None else groups)
        null_terms = None if null is None else Formula.of(read_formula(null), self.data).terms
        options = _core.statistics.PairwiseOptions(found.find_control(control), null_terms)
        factors = found.find_factors(formula)
        with self._execution() as run:
            tests = self._fit.compare_means(factors, options, self._shuffles, run)
        table = found.label_pairs(tests, "distance", "adjusted_distance", "between_halves")
        return self._with_choices(table, **({} if null is None else {"equal_spread": True}))

    def disparity(
        self, groups: str | Sequence[str], control: object = None, *, pairwise: bool = False
    ) -> pd.DataFrame:
        """How much each group varies about the model: its mean squared residual.

        With the formula "1" that is the spread about the grand mean, and with the groups in the
        formula it is the spread about their own means.

        Parameters
        ----------
        groups
            Any column, or several.
        control
            Test every other group against this one.
        pairwise
            Test every pair of groups.

        Returns
        -------
        DataFrame
            One row per group: n; variance; partial, its part of the whole sample's variance; and
            adjusted_variance, which is not biased low in small groups, and is what is tested. With
            ``control`` or ``pairwise``, one row per pair: group, against, the difference and the
            adjusted_difference of those, z, p and p_adjusted.

        Examples
        --------
        >>> fit = linear_model(None, [-1, 1, -3, 3], "1", {"site": ["a", "a", "b", "b"]})
        >>> fit.disparity("site")["variance"].round(6).tolist()
        [1.0, 9.0]
        """
        found = Grouping(self.data, groups)
        if control is None and not pairwise:
            spread = self._fit.disparities(found.factor)
            table = pd.DataFrame(
                {
                    "n": spread.count.astype(np.int64),
                    "variance": spread.variance,
                    "partial": spread.partial,
                    "adjusted_variance": spread.adjusted_variance,
                },
                index=pd.Index(found.names, name="group"),
            )
            return self._with_choices(table)
        against = found.find_control(control)
        with self._execution() as run:
            tests = self._fit.compare_disparities(found.factor, against, self._shuffles, run)
        return self._with_choices(found.label_pairs(tests, "difference", "adjusted_difference"))

    def predict(self, rows: Data = None) -> Any:
        """The shapes that the model expects, of size 1 and in the mean's pose.

        Parameters
        ----------
        rows
            A DataFrame, or a mapping of columns or single values. A covariate that it lacks is
            held at its mean, and a factor is averaged over. By default, the model's own data.

        Returns
        -------
        Shapes
            One per row or, if the model has no metric, an array.

        Examples
        --------
        >>> fit = linear_model(None, [1, 3, 4, 8], "age", {"age": [0, 1, 2, 3]})
        >>> fit.predict({"age": [1.5, 2.5]}).round(6).tolist()
        [4.0, 6.2]
        """
        table = self.data if rows is None else self._as_rows(rows)
        cases = self._specification.new_cases(table)
        space, fit = self._drawable
        with execution() as run:
            vectors = fit.predict(cases, run)
        metadata = {str(name): column.to_numpy() for name, column in table.items()}
        return space.shapes(vectors, list(table.index), metadata=metadata)

    @cached_property
    def residuals(self) -> Any:
        """The shapes with the model's effects removed: the mean shape plus each one's residual.

        After the formula "log_size" these are size-corrected ``Shapes``, with their names and
        metadata. They have size 1; the columns size and log_size keep what they had. If the model
        has no metric, they are the plain residuals, as an array.
        """
        space, fit = self._drawable
        if (like := space.sample.shapes) is None or space.sample.metric is None:
            return space.points(fit.residuals())
        metadata = {name: self.data[name].to_numpy() for name in self.data.columns}
        for name in like.columns.keys() - like.metadata.keys():
            metadata.pop(name, None)
        vectors = space.vectors.mean(axis=0) + fit.residuals()
        return space.shapes(
            vectors, like.names, labels=like.labels, metadata=metadata, sources=like.sources
        )

    @property
    def coefficients(self) -> pd.DataFrame:
        """One row per column of the design, and one column per coordinate of the tangent space."""
        fit = self._drawable[1]
        return pd.DataFrame(fit.coefficients(), index=fit.coefficient_names())

    def regression_scores(self, covariate: str = "log_size") -> pd.DataFrame:
        """Shape along the direction in which a covariate changes it, for an allometry plot.

        Parameters
        ----------
        covariate
            A numeric variable of the formula. If its slope differs between groups, the direction
            is their average.

        Returns
        -------
        DataFrame
            One row per shape: the covariate, the shape's score, and the score that is predicted.

        Examples
        --------
        >>> fit = linear_model(None, [1, 3, 4, 8], "age", {"age": [0, 1, 2, 3]})
        >>> fit.regression_scores("age")["score"].round(6).tolist()
        [-3.0, -1.0, 0.0, 4.0]
        """
        scores = self._fit.regression_scores(covariate)
        values = self._specification.values[covariate][:, 0]
        columns = {covariate: values, "score": scores.observed, "predicted": scores.predicted}
        return pd.DataFrame(columns, index=self.data.index)

    def _as_rows(self, rows: Any) -> pd.DataFrame:
        """Where a variable is left out, every column must be known, or a typo would hide it."""
        single = isinstance(rows, dict) and all(np.ndim(value) == 0 for value in rows.values())
        table = pd.DataFrame([rows] if single else rows)
        variables = self._specification.formula.variables.values()
        if all(name in table for variable in variables for name in variable.sources):
            return table
        return table.rename(columns=lambda name: find_column(str(name), self.data.columns))
