"""The section on size, the other measurements, and allometry."""

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from shapemetric import plot
from shapemetric.plot.layout import chart, chart_axes
from shapemetric.plot.marks import Marks
from shapemetric.plot.style import INK, LITERAL, shorten
from shapemetric.report.markup import Html, number, picture, table, tag
from shapemetric.report.study import Study
from shapemetric.statistics import linear_model
from shapemetric.statistics.spaces import Sample
from shapemetric.support.arrays import FloatArray

_FEWEST_DRAWN = 5
# Sizes that differ by less than this share were made equal.
_EQUAL = 1e-3


def size(study: Study) -> list[Html]:
    measurements, unit = study.measurements, study.shapes.unit
    text = "The median of each measurement, with its quartiles. " + (
        f"Lengths are in {unit}." if unit else "The input does not state its unit."
    )
    rows = (
        [study.title_of(name), len(members), *_quartiles(measurements.iloc[members])]
        for name, members in study.classes.items()
    )
    headings = [name.replace("_", " ").capitalize() for name in measurements.columns]
    parts = [tag("p", text), table(["Class", "Shapes", *headings], rows)]
    if len(study.shapes) < _FEWEST_DRAWN:
        return parts
    sizes = np.asarray(Sample.of(study.metric, study.shapes, None, False).sizes)
    if np.ptp(sizes) <= _EQUAL * sizes.max():
        return [*parts, tag("p", "The shapes all have one size, so allometry cannot be seen.")]
    parts.append(picture(_boxes(study, headings[0]), f"{headings[0]} by class"))
    if study.varies:
        parts += _allometry(study, sizes)
    return parts


def _quartiles(measurements: pd.DataFrame) -> list[str]:
    quartiles = measurements.quantile([0.5, 0.25, 0.75]).T.to_numpy()
    return ["{} ({} to {})".format(*(number(value, 3) for value in row)) for row in quartiles]


def _boxes(study: Study, heading: str) -> Axes:
    values, groups = study.measurements.iloc[:, 0], Marks(study.labels, len(study.labels)).groups
    ax = chart_axes(None, min(2.5 + 0.5 * len(groups), 9), 3.2)
    for place, group in enumerate(groups):
        ax.boxplot(
            values.iloc[group.members].dropna(),
            positions=[place],
            widths=0.6,
            patch_artist=True,
            boxprops={"facecolor": (group.colour, 0.4), "edgecolor": group.colour},
            medianprops={"color": INK},
            flierprops={"markersize": 2},
        )
    chart(ax, "", heading.lower())
    names = [shorten(group.name, 24) if len(groups) > 1 else "" for group in groups]
    ax.set_xticks(range(len(groups)), names, rotation=40, ha="right", **LITERAL)
    return ax


def _allometry(study: Study, sizes: FloatArray) -> list[Html]:
    fit = linear_model(
        None, study.vectors, "log_size", {"log_size": np.log(sizes)}, n_permutations=1
    )
    text = (
        f"The logarithm of {'centroid size' if study.landmarks else 'length'} explains "
        f"{fit.table['r_squared'].iloc[0]:.1%} of the variance in shape, where chance alone gives "
        f"{1 / (len(sizes) - 1):.1%}. The score is each shape's place along the direction in which "
        "size changes shape. To test it, put log_size in --formula."
    )
    labels = None if study.shapes.labels is None else study.labels
    ax = plot.allometry(fit, labels)
    return [tag("h3", "Allometry"), tag("p", text), picture(ax, "Shape against size")]
