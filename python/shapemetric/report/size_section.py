"""The section on size, the other measurements, and allometry."""

from contextlib import suppress
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from shapemetric import plot
from shapemetric.plot.layout import chart, chart_axes
from shapemetric.plot.marks import Marks
from shapemetric.plot.style import INK, LITERAL, shorten
from shapemetric.report.analysis import Analysis, Section
from shapemetric.shapes.unit_mixes import size_conflict
from shapemetric.statistics.sizes import SCALED_MEASUREMENTS, were_scaled, with_true_sizes
from shapemetric.statistics.variables import gather

_FEWEST_DRAWN = 5


def size(analysis: Analysis) -> Section:
    columns = with_true_sizes(analysis.sample, gather(analysis.sample))
    scaled = were_scaled(analysis.sample)
    has_size, measurements = "log_size" in columns, analysis.measurements
    conflict = size_conflict(analysis.shapes)
    if (scaled or conflict) and has_size:  # Their own lengths and areas then say nothing.
        measurements = measurements.drop(columns=[*SCALED_MEASUREMENTS], errors="ignore")
        measurements.insert(0, "size", np.exp(columns["log_size"].to_numpy()))
    measurements = measurements.dropna(axis="columns", how="all")
    quartiles = {
        name: measurements.iloc[rows].quantile([0.25, 0.5, 0.75]).to_numpy().T
        for name, rows in analysis.classes.items()
        if len(measurements.columns)
    }
    section: dict[str, Any] = {"quartiles": quartiles, "names": list(measurements.columns)}
    section |= {"scaled": scaled, "has_size": has_size, "conflict": conflict}
    if len(analysis.shapes) < _FEWEST_DRAWN or not has_size:
        return section
    section["boxes"] = analysis.figures.add("size", _boxes(analysis, measurements.iloc[:, 0]))
    # A shape may lack a size, the classes may be too small, or the shapes differ in size alone.
    if analysis.n_classes > 1:
        with suppress(ValueError):
            section["by_class"] = analysis.fit_to_labels("log_size ~ label")
    with suppress(ValueError):
        fit = analysis.fit("log_size")
        ax = plot.allometry(fit)
        ax.xaxis.label.set_text("log centroid size" if analysis.landmarks else "log size")
        section |= {"allometry": fit, "trend": analysis.figures.add("allometry", ax)}
    return section


def _boxes(analysis: Analysis, values: "pd.Series[float]") -> Axes:
    """A box for each class, with a dot for the median of each of its replicates."""
    groups = Marks(analysis.labels, len(analysis.labels)).groups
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
        if analysis.replicates is not None:
            units = analysis.replicates.codes[group.members]
            medians = values.iloc[group.members].groupby(units).median()
            places = place + np.linspace(-0.25, 0.25, len(medians) + 2)[1:-1]
            area = np.clip(400 / len(medians), 4, 28)
            ax.scatter(places, medians, s=area, color=group.colour, ec=INK, lw=0.4, zorder=3)
    chart(ax, "", str(values.name).replace("_", " "))
    names = [shorten(group.name, 24) if len(groups) > 1 else "" for group in groups]
    slant: dict[str, Any] = {"rotation": 40, "ha": "right"} if max(map(len, names)) > 6 else {}
    ax.set_xticks(range(len(groups)), names, **slant, **LITERAL)
    return ax
