"""The section on the linear model."""

import pandas as pd

from shapemetric import plot
from shapemetric.report.markup import Html, number, picture, table, tag
from shapemetric.report.study import SEED, Study
from shapemetric.statistics import LinearModel, linear_model

_MOST_LEVELS_DRAWN = 12
_SPACES = {
    "tangent": "in the tangent space at the mean",
    "embedding": "in the embedding, since one tangent space would distort these shapes' distances",
}
_HEADINGS = {
    "df": "df",
    "ss": "SS",
    "ms": "MS",
    "r_squared": "R²",
    "f": "F",
    "z": "Effect size z",
    "p": "p",
    "p_adjusted": "Adjusted p",
    "error_df": "Error df",
}


def model(study: Study) -> list[Html]:
    if not (study.formula or study.units or study.control):
        return []
    if study.formula:
        return _fitted(study, study.formula)
    try:
        return _fitted(study, "label")
    except ValueError as error:
        if study.control:
            raise
        return [tag("p", f"The classes cannot be compared: {error}.")]


def _fitted(study: Study, formula: str) -> list[Html]:
    fit = linear_model(
        study.metric,
        study.shapes,
        formula,
        units=study.units,
        random_state=SEED,
        **study.running,
    )
    text = (
        f"Shape is explained by {formula}, {_SPACES[fit.space]}. Each term is tested after those "
        "above it. R² is its share of the variance. "
    ) + (
        f"The p-values come from shuffling whole values of {study.units}."
        if study.units
        else "The p-values come from shuffling single shapes. If several share an individual or a "
        "well, they are too small: use --units."
    )
    anova = fit.table.join(fit.errors["error_df"]) if study.units else fit.table
    parts = [tag("p", text), _table(anova.rename_axis("term").reset_index())]
    if study.control is not None:
        text = (
            "The distance is between the mean shapes, and the adjusted distance allows for the "
            "other factors. Chance alone gives the distance between random halves of the control. "
            "The adjusted p has Holm's correction."
        )
        pairs = fit.pairwise(control=study.control)
        parts += [tag("h3", "Against the control"), tag("p", text), _table(pairs)]
    return parts + (_effects(study, fit) if study.landmarks else [])


def _effects(study: Study, fit: LinearModel) -> list[Html]:
    parts, most = [], 4 if study.dense else _MOST_LEVELS_DRAWN
    for term in fit.table.index[:-2]:
        name = term.removeprefix("C(").removesuffix(")")
        if name not in fit.data:
            continue
        if fit.data[name].nunique() <= most or fit.table.loc[term, "df"] == 1:
            try:
                ax = plot.effect(fit, name, grid=study.planar)
            except ValueError:  # In a nested design, some levels cannot be averaged over.
                continue
            text = f"Predicted shapes by {name}, over the average in grey."
            parts += [tag("p", text), picture(ax, text)]
    return parts


def _table(frame: pd.DataFrame) -> Html:
    def cell(value: object) -> object:
        return number(value, 4) if isinstance(value, float) else value

    header = [_HEADINGS.get(name, name.replace("_", " ").capitalize()) for name in frame.columns]
    return table(header, (map(cell, row) for row in frame.itertuples(index=False)))
