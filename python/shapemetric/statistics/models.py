"""Linear models of shape."""

import warnings
from collections.abc import Sequence
from contextlib import AbstractContextManager
from functools import cached_property
from typing import Any, Literal

import numpy as np
import pandas as pd

from shapemetric import _core
from shapemetric.metrics.base import Metric
from shapemetric.statistics import anova, comparisons
from shapemetric.statistics.anova import RESIDUALS, ErrorTerms
from shapemetric.statistics.comparisons import Fit, Groups
from shapemetric.statistics.design import Design
from shapemetric.statistics.shuffles import Permutations, shuffles_from
from shapemetric.statistics.spaces import Sample, Space, SpaceName
from shapemetric.statistics.trees import Tree, TreeSource
from shapemetric.statistics.units import Outcome, Units
from shapemetric.statistics.variables import Column, Data, column_name, gather
from shapemetric.support.arrays import FloatArray, as_integer
from shapemetric.support.execution import execution
from shapemetric.support.seeds import RandomState


def linear_model(
    metric: Metric | None,
    X: Any,
    formula: str,
    data: Data = None,
    *,
    ss_type: int = 1,
    units: Column | None = None,
    error: ErrorTerms = None,
    tree: TreeSource | None = None,
    pagel_lambda: float = 1.0,
    space: SpaceName = "auto",
    shuffle: Literal["residuals", "rows"] = "residuals",
    n_permutations: Permutations = 999,
    random_state: RandomState = None,
    n_jobs: int | None = None,
    progress: bool = False,
) -> "LinearModel":
    """Explain shape by factors and covariates, and test each term (Procrustes ANOVA).

    Time and memory grow in proportion to the number of shapes.

    Parameters
    ----------
    metric
        Any metric, or None if ``X`` is already a table of numbers.
    X
        The shapes or, with ``metric=None``, an array (n, coordinates).
    formula
        The terms, as in R: ``a + b``, the interaction ``a:b``, ``a * b`` for all three, and
        ``a / b`` for b nested in a. Text columns are factors and numbers are covariates;
        ``C(dose)`` makes a factor of numbers. Put backticks around a name with spaces.
    data
        A DataFrame or mapping with one row per shape, matched by name if its index holds the
        shapes' names and else by position. Its columns join those of ``X``: the metadata,
        ``label``, ``size`` and ``log_size``.
    ss_type
        Each term is tested after 1: the earlier terms; 2: all terms that do not contain it;
        3: all other terms, with sum contrasts.
    units
        The column that names the true replicates, such as wells or animals, or one value per
        shape. Units are then shuffled whole. It changes f, z and p only.
    error
        For each term, the term or "Residuals" that it is tested against: a list, or a mapping
        from some of the terms.
    tree
        A Newick file or text, for phylogenetic generalised least squares. Its tips are the names
        of ``X``, or the index of ``data``.
    pagel_lambda
        From 0 to 1: multiplies the covariances between the tree's species.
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
    if units is not None and (error is not None or tree is not None):
        raise ValueError("units cannot be combined with error or tree: each says what varies")
    shuffles = shuffles_from(n_permutations, random_state)
    sample = Sample.of(metric, X, n_jobs, progress)
    table = gather(sample, data)
    design = Design(formula, table, sum_contrasts=ss_type == 3)
    errors = anova.error_places(design, error)
    for term in design.terms:
        if ss_type == 3 and term.empty_cell:
            raise ValueError(
                f"'{term.name}' has an empty cell: no shape has {term.empty_cell}. "
                "Sums of squares of type 3 need every cell; use type 1 or 2"
            )
    replicates = None if units is None else Units.of(table, units)
    if replicates and any(replicates.name in v.sources for v in design.variables.values()):
        raise ValueError(f"leave '{replicates.name}' out of the formula: units allows for it")
    related = None if tree is None else Tree(tree, table.index, pagel_lambda)
    vectors = sample.space(space)
    return LinearModel(
        formula, table, design, vectors, ss_type, errors, replicates, related, shuffles, shuffle
    )


class LinearModel:
    """What ``linear_model`` returns. It is made by that function, and not directly.

    Attributes
    ----------
    table
        A DataFrame with a row for each term, "Residuals" and "Total". Its columns are the degrees
        of freedom df, the sum of squares ss, the mean square ms, the share of the total
        r_squared, the ratio f, the effect size z, and p.
    errors
        For each term, what its f divides by, and that error's degrees of freedom.
    space
        Where the test was made: "tangent", "embedding" or, without a metric, "coordinates".
    metric, formula, data
        The metric, the formula, and a DataFrame of every variable that it could use.
    """

    def __init__(
        self,
        formula: str,
        data: pd.DataFrame,
        design: Design,
        space: Space,
        ss_type: int,
        errors: list[int],
        units: Units | None,
        tree: Tree | None,
        shuffles: _core.statistics.Shuffles,
        shuffle: str,
    ) -> None:
        self.formula, self.data, self.space = formula, data, space.name
        self.metric = space.sample.metric
        self._design, self._space, self._units, self._tree = design, space, units, tree
        self._shuffles, self._ss_type = shuffles, ss_type
        self._fit = self._fitted(space.vectors)
        if self._fit.native.residual_df == 0:
            raise ValueError(
                f"the model has as many effects as there are shapes ({len(data)}), so no variation "
                "is left to test against. Leave out its last interaction, or a term that gives "
                "each shape a level of its own"
            )
        self.table, self.errors = self._analyse(errors, shuffle == "rows")

    def _running(self) -> AbstractContextManager[_core.Execution]:
        return execution(self._space.sample.n_jobs, self._space.sample.progress, "shuffles")

    def _fitted(self, vectors: FloatArray) -> Fit:
        rows, matrix, cells = vectors, self._design.matrix, self._design.cells.tolist()
        if self._tree is not None:
            rows, matrix, cells = self._tree.whiten(rows), self._tree.whiten(matrix), []
        with execution() as run:
            native = _core.statistics.LinearModel(rows, matrix, cells, run)
        return Fit(self._design, vectors, native, native.coefficients())

    def _analyse(self, errors: list[int], shuffle_rows: bool) -> tuple[pd.DataFrame, pd.DataFrame]:
        design, model, units = self._design, self._fit.native, self._units
        names, hypotheses, df, ss = [term.name for term in design.terms], [], [], []
        with self._running() as run:
            for term, error in zip(design.terms, errors, strict=True):
                reduced = anova.reduced_terms(design.terms, term, self._ss_type)
                hypothesis = _core.statistics.Hypothesis(
                    design.columns_of(reduced), list(term.columns), error, shuffle_rows
                )
                effect = model.effect(hypothesis, run)
                anova.check_term(term, effect.df, reduced)
                hypotheses.append(hypothesis)
                df.append(effect.df)
                ss.append(effect.ss)
            # An error's place of -1 now means the residuals.
            rows, df, ss = [*names, RESIDUALS], [*df, model.residual_df], [*ss, model.residual_ss]
            if units is None:
                tests = zip(model.test(hypotheses, self._shuffles, run), errors, strict=True)
                outcomes = [Outcome.of(test, df[error]) for test, error in tests]
            else:
                outcomes = anova.test_by_units(
                    units, design, self._fit.vectors, hypotheses, self._shuffles, run
                )
        against = {
            "error": [rows[error] if units is None else units.name for error in errors],
            "error_df": [outcome.error_df for outcome in outcomes],
        }
        table = anova.anova_table(rows, df, ss, (len(self.data) - 1, model.total_ss), outcomes)
        return table, pd.DataFrame(against, index=table.index[:-2])

    def __repr__(self) -> str:
        shuffled = (
            "" if self._units is None else f" of {len(self._units)} whole '{self._units.name}'"
        )
        where = {"tangent": " in the tangent space", "embedding": " in the embedding"}
        return (
            f"shape ~ {self.formula}: {len(self.data)} shapes{where.get(self.space, '')}, type "
            f"{self._ss_type} sums of squares, {self._shuffles.count} permutations{shuffled}\n"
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
            tested, as in geomorph. By default each pair is tested against the model in which only
            that pair is equal, so that a strong effect elsewhere does not hide it.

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
        if groups is None:
            groups = comparisons.implied_factor(self._design, control)
        found = Groups(self.data, groups)
        if null is not None and self._units is not None:
            raise ValueError("null cannot be combined with units")
        if self._units is None and (self.errors["error"] != RESIDUALS).any():
            message = "pairs are tested against the residuals, whatever the model's error terms"
            warnings.warn(f"{message}; to test them between replicates, use units", stacklevel=2)
        columns = None if null is None else comparisons.null_columns(self._design, null, self.data)
        with self._running() as run:
            return comparisons.compare_means(
                self._fit, found, found.pairs(control), self._units, columns, self._shuffles, run
            )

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
            One row per group: n, variance, and partial, its part of the whole sample's variance.
            With ``control`` or ``pairwise``, one row per pair: group, against, the difference of
            their variances, z, p and p_adjusted.

        Examples
        --------
        >>> fit = linear_model(None, [-1, 1, -3, 3], "1", {"site": ["a", "a", "b", "b"]})
        >>> fit.disparity("site")["variance"].round(6).tolist()
        [1.0, 9.0]
        """
        found = Groups(self.data, groups)
        if control is None and not pairwise:
            return comparisons.disparities(self._fit, found)
        with self._running() as run:
            return comparisons.compare_disparities(
                self._fit, found, found.pairs(control), self._units, self._shuffles, run
            )

    @cached_property
    def _drawable(self) -> tuple[Space, Fit]:
        """The same model, in a space that leads back to shapes."""
        space = self._space.drawable()
        return space, self._fit if space is self._space else self._fitted(space.vectors)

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
        given = {}
        for name, variable in self._design.variables.items():
            if any(source in table for source in variable.sources):
                for source in variable.sources:
                    column_name(source, table.columns)
                given[name] = variable.values(table)
        if len(table.columns) and self._design.terms and not given:
            raise ValueError(f"rows holds none of the variables of '{self.formula}'")
        matrix = self._design.averaged(given, len(table))
        for row in np.flatnonzero(~self._fit.determines(matrix)):
            raise ValueError(f"row {row} cannot be predicted: the data lack its combination")
        space, fit = self._drawable
        metadata = {str(name): column.to_numpy() for name, column in table.items()}
        return space.shapes(matrix @ fit.coefficients, list(table.index), metadata=metadata)

    @cached_property
    def residuals(self) -> Any:
        """The shapes with the model's effects removed: the mean shape plus each one's residual.

        After the formula "log_size" these are size-corrected ``Shapes``, with their names and
        metadata. They have size 1; the columns size and log_size keep what they had. If the model
        has no metric, they are the plain residuals, as an array.
        """
        space, fit = self._drawable
        like, sizes = space.sample.shapes, space.sample.sizes
        if like is None or sizes is None:
            return space.points(fit.residuals)
        metadata = {name: self.data[name].to_numpy() for name in self.data.columns}
        for name in like.columns.keys() - like.metadata.keys():
            metadata.pop(name, None)
        vectors = fit.vectors.mean(axis=0) + fit.residuals
        return space.shapes(
            vectors, like.names, labels=like.labels, metadata=metadata, sources=like.sources
        )

    @property
    def coefficients(self) -> pd.DataFrame:
        """One row per column of the design, and one column per coordinate of the tangent space."""
        return pd.DataFrame(self._drawable[1].coefficients, index=self._design.column_names())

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
        design, fit = self._design, self._fit
        numeric = [n for n, values in design.values.items() if values.shape[1:] == (1,)]
        if covariate not in numeric:
            raise ValueError(f"'{covariate}' is not a covariate of '{self.formula}'")
        values = design.values[covariate]
        ends = design.averaged({covariate: np.array([[values.min()], [values.max()]])}, 2)
        slope = (ends[1] - ends[0]) @ fit.coefficients
        slope /= np.linalg.norm(slope)
        scores, predicted = fit.vectors @ slope, design.matrix @ (fit.coefficients @ slope)
        columns = {"score": scores - scores.mean(), "predicted": predicted - scores.mean()}
        return pd.DataFrame({covariate: values[:, 0]} | columns, index=self.data.index)

    def _as_rows(self, rows: Any) -> pd.DataFrame:
        """Where a variable is left out, every column must be known, or a typo would hide it."""
        single = isinstance(rows, dict) and all(np.ndim(value) == 0 for value in rows.values())
        table = pd.DataFrame([rows] if single else rows)
        if all(name in table for one in self._design.variables.values() for name in one.sources):
            return table
        return table.rename(columns=lambda name: column_name(str(name), self.data.columns))
