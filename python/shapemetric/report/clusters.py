"""The section on clusters of similar shapes."""

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from shapemetric import plot
from shapemetric.plot.layout import chart, chart_axes
from shapemetric.plot.marks import Marks, as_texts
from shapemetric.plot.style import LITERAL, shorten
from shapemetric.plot.views import usual_view
from shapemetric.report.markup import Html, picture, table, tag
from shapemetric.report.study import Study
from shapemetric.statistics.clusters import cluster_shares
from shapemetric.support.arrays import IntArray

_TYPICAL = 8
_MOST_DRAWN, _MOST_BARS = 24, 60


def clusters(study: Study) -> list[Html]:
    if (numbers := study.clusters) is None:
        return []
    count = int(numbers.max())
    text = (
        f"k-means cuts the shapes into {count} clusters, which --clusters changes. It does so even "
        "where shapes vary without a gap, so these are no natural kinds. Each row has the most "
        "typical shapes of one cluster."
    )
    parts = [
        tag("p", text),
        picture(_typical(study, numbers), "The typical shapes of each cluster"),
    ]

    cells = pd.DataFrame({"cluster": numbers, "class": list(map(study.title_of, study.labels))})
    if study.units is None:
        finest = shares = cluster_shares(cells, "class")
        text = "The share of each class's shapes in each cluster."
    else:
        cells["unit"] = as_texts(list(study.shapes.columns[study.units]))
        shares, finest = (
            cluster_shares(cells, "class", "unit"),
            cluster_shares(cells, ["class", "unit"]),
        )
        text = f"Each share is the mean over the values of {study.units}, ± its standard error."
    parts += [tag("p", text), _table(shares, ["Class"], count)]
    if len(finest) <= _MOST_BARS:
        parts.append(picture(_bars(finest, count), "The share of each cluster"))
    if study.units is not None:
        parts += [tag("h3", f"By {study.units}"), _table(finest, ["Class", study.units], count)]
    return parts


def _typical(study: Study, numbers: IntArray) -> Axes:
    each = min(_TYPICAL, int(np.bincount(numbers)[1:].min()))
    rows = []
    for number in np.unique(numbers)[:_MOST_DRAWN]:
        members = np.flatnonzero(numbers == number)
        places = study.coordinates[members]
        rows += list(members[np.linalg.norm(places - places.mean(axis=0), axis=1).argsort()[:each]])
    labels = [f"cluster {number}" for number in numbers[rows]]
    kind = study.metric.part_kind
    return plot.sheet(
        study.shapes[rows], labels, kind=kind, columns=each, view=usual_view(study.metric)
    )


def _keys(shares: pd.DataFrame) -> list[tuple[str, ...]]:
    return [key if isinstance(key, tuple) else (key,) for key in shares.index]


def _table(shares: pd.DataFrame, headings: list[str], count: int) -> Html:
    def cell(row: "pd.Series[float]", number: int) -> str:
        error = row.get(f"error_{number}", np.nan)
        return f"{row[f'cluster_{number}']:.1%}" + ("" if np.isnan(error) else f" ± {error:.1%}")

    numbers = range(1, count + 1)
    rows = (
        [*key, int(row["n_shapes"]), *(cell(row, number) for number in numbers)]
        for key, (_, row) in zip(_keys(shares), shares.iterrows(), strict=True)
    )
    return table([*headings, "Shapes", *(f"Cluster {number}" for number in numbers)], rows)


def _bars(shares: pd.DataFrame, count: int) -> Axes:
    ax, rows = chart_axes(None, 7, max(0.9 + 0.25 * len(shares), 1.6)), -np.arange(len(shares))
    marks, left = Marks([f"cluster {i + 1}" for i in range(count)], count), np.zeros(len(shares))
    for i, colour in enumerate(marks.colours):
        widths = 100 * shares[f"cluster_{i + 1}"].to_numpy()
        ax.barh(rows, widths, left=left, color=colour, edgecolor="white", linewidth=0.5)
        left = left + widths
    chart(ax, "share of the shapes (%)", "")
    ax.set_yticks(rows, [shorten(", ".join(key), 36) for key in _keys(shares)], **LITERAL)
    ax.set_xlim(0, 100)
    marks.key(ax)
    return ax
