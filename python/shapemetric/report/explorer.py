"""The morphospace to point at: Bokeh draws it, and explorer.js fills it from the page's data."""

import base64
import gzip
import json
from contextlib import suppress
from importlib.resources import files
from typing import Any

import numpy as np
from bokeh.embed import json_item
from bokeh.models import ColumnDataSource, CustomJS, HoverTool
from bokeh.plotting import figure
from bokeh.resources import Resources
from matplotlib import colormaps
from matplotlib.colors import to_hex

from shapemetric._core import NotSupportedError
from shapemetric.io.tables.spreadsheet import protect
from shapemetric.plot.geometry import flatten, turned_onto
from shapemetric.plot.layout import fitted
from shapemetric.plot.marks import Marks, as_measurements, as_texts
from shapemetric.plot.pen import Pen
from shapemetric.plot.style import FAINT, MARKERS
from shapemetric.plot.views import view_of
from shapemetric.report.markup import Html, tag
from shapemetric.report.study import Study
from shapemetric.shapes.origin import Origin
from shapemetric.support.arrays import FloatArray

_MOST_SCORES = 6
_SHADES = [to_hex(colormaps["viridis"](step / 31)) for step in range(32)]
# Bokeh's name for each of ``MARKERS``, and the character that stands for it in the key.
_NAMES = "circle", "square", "triangle", "diamond", "inverted_triangle", "plus", "x", "star"
_MARKERS = {own: pair for own, *pair in zip(MARKERS, _NAMES, "●■▲◆▼✚✕★", strict=True)}
# The outlines of all shapes together get about this many points, within limits for each.
_ALL_POINTS, _FEWEST_POINTS, _MOST_POINTS = 150_000, 48, 1500
_GAP = 255


def scripts() -> list[str]:
    """Bokeh's own script, from its package, and then ours."""
    library = Resources("inline", components=["bokeh"], log_level="warn").js_raw
    return [*library, files(__package__).joinpath("explorer.js").read_text(encoding="utf-8")]


def explore(study: Study) -> list[Html]:
    if not study.varies:
        return [tag("p", "The sample has no variation in shape to explore.")]
    scores, results = _scores(study), _results(study)
    own = {name: [f"{v:.6g}" for v in values] for name, values in scores.items()} | results
    columns = [
        _column(f"input_{name}" if name in own else str(name), as_texts(values.tolist()))
        for name, values in study.measured.items()
    ]
    first_score = len(columns)
    columns += [_column(name, texts) for name, texts in own.items()]
    names = [column["name"] for column in columns]
    measured = names.index(study.measurements.columns[0])
    colouring = next((name for name in ("label", "cluster") if name in names), names[measured])
    data = {
        "plot": _plot(len(study.shapes)),
        "columns": columns,
        "scores": list(range(first_score, first_score + len(scores))),
        "chosen": [
            first_score,
            first_score + 1 if len(scores) > 1 else measured,
            names.index(colouring),
        ],
        **_drawings(study),
    }
    packed = gzip.compress(json.dumps(data, separators=(",", ":")).encode(), 6, mtime=0)

    choices = {"explore-x": "Across", "explore-y": "Up", "explore-colour": "Colour"}
    controls = [tag("label", f"{text} ", tag("select", id=key)) for key, text in choices.items()]
    drawing = tag("svg", tag("path"), tag("path"), viewBox="-8 -8 270 270", role="img")
    return [
        tag(
            "p",
            "Point at a shape to see it and what is known of it. Drag to select shapes, holding "
            "Shift to add more, and save them as a table. The toolbar has a lasso and zooms.",
        ),
        tag("noscript", "This part needs JavaScript."),
        tag("div", *controls, tag("button", id="explore-save", type="button"), class_="controls"),
        tag(
            "div",
            tag("div", tag("div", id="explore-plot"), tag("div", id="explore-key")),
            tag("aside", drawing, tag("b"), tag("dl"), id="explore-shape"),
            class_="explorer",
        ),
        tag("data", id="explore-data", value=base64.b64encode(packed).decode()),
    ]


def _scores(study: Study) -> dict[str, FloatArray]:
    prefix, scores = "score_", None
    with suppress(NotSupportedError):
        prefix, scores = "PC", study.components[1] if study.components else None
    table = study.coordinates if scores is None else scores
    return {f"{prefix}{i + 1}": axis for i, axis in enumerate(table.T[:_MOST_SCORES])}


def _results(study: Study) -> dict[str, list[str]]:
    results = {}
    if study.clusters is not None:
        results["cluster"] = [str(number) for number in study.clusters]
    with suppress(NotSupportedError):
        found = study.outliers
        results["distance_to_mean"] = [f"{distance:.6g}" for distance in found.distances]
        results["outlier"] = np.where(found.distances > found.limits, "yes", "no").tolist()
    return results


def _column(name: str, texts: list[str]) -> dict[str, Any]:
    """A column's cells, and each shape's place among the styles that colour by it."""
    column: dict[str, Any] = {
        "name": name,
        "cells": texts,
        # What a saved table must hold in place of text that a spreadsheet would run.
        "protected": [
            [text, safe] for text in sorted({name, *texts}) if (safe := protect(text)) != text
        ],
    }
    numbers = None if name == "label" else as_measurements(texts)
    if numbers is None:
        groups, codes = Marks(texts, len(texts)).groups, np.zeros(len(texts), int)
        for code, group in enumerate(groups):
            codes[group.members] = code
        styles = [[group.colour, *_MARKERS[group.marker], group.name] for group in groups]
    else:
        low, high = np.nanmin(numbers), np.nanmax(numbers)
        steps = np.round((numbers - low) / (high - low or 1) * (len(_SHADES) - 1))
        codes = np.nan_to_num(steps, nan=len(_SHADES)).astype(int)
        styles = [[colour, "circle"] for colour in (*_SHADES, FAINT)]
        column["range"] = [f"{low:.4g}", f"{high:.4g}"]
    return column | {"codes": codes.tolist(), "styles": styles}


def _drawings(study: Study) -> dict[str, Any]:
    """Each shape as bytes x, y, x, y, ..., in which a pair of ``_GAP`` lifts the pen."""
    metric, shapes = study.metric, study.shapes
    most = int(np.clip(_ALL_POINTS // len(shapes), _FEWEST_POINTS, _MOST_POINTS))
    first = flatten(shapes[0])
    pen, drawings = Pen.of(metric, first, None, Origin.of(shapes)), []
    level = view_of(first, "level")
    for shape in shapes:
        if pen.kind == "landmarks":
            points, view = _thinned(turned_onto(metric, first, shape), most), level
        else:
            flat = flatten(shape)
            paths, gap = pen.paths(flat), np.full(flat.shape[1], np.nan)
            each = max(most // len(paths), 8)
            points = np.vstack([part for path in paths for part in (_thinned(path, each), gap)])
            view = view_of(flat)
        square = (fitted([points], view)[0][:, :2] * [1, -1] + 0.5) * (_GAP - 1)
        pixels = np.nan_to_num(square.round(), nan=_GAP).astype(np.uint8)
        drawings.append(base64.b64encode(pixels.tobytes()).decode())
    links = [] if pen.links is None or len(first) > most else pen.links.tolist()
    return {"drawings": drawings, "links": links if pen.kind == "landmarks" else None}


def _thinned(points: FloatArray, most: int) -> FloatArray:
    rows = np.linspace(0, len(points) - 1, min(most, len(points)))
    return points.take(rows.round().astype(int), axis=0)


def _plot(count: int) -> Any:
    """The chart, with one unseen point to frame. Its callbacks pass events on to explorer.js."""
    start: dict[str, Any] = {"x": [0], "y": [0], "colour": ["white"], "marker": ["circle"]}
    source = ColumnDataSource(start, name="shapes")
    plot = figure(
        height=520,
        sizing_mode="stretch_width",
        tools="box_select,lasso_select,pan,box_zoom,wheel_zoom,reset",
        active_drag="box_select",
        name="plot",
    )
    plot.toolbar.logo = None
    plot.axis.axis_label_text_font_style = "normal"
    markers = plot.scatter(
        "x",
        "y",
        source=source,
        color="colour",
        marker="marker",
        size=float(np.clip(250 / np.sqrt(count), 4, 9)),
        fill_alpha=0.75,
        line_alpha=0.75,
        nonselection_alpha=0.12,
    )
    for axis in plot.x_range, plot.y_range:  # Else they would frame the last selection's box too.
        axis.update(renderers=[markers])
    plot.add_tools(HoverTool(tooltips=None, callback=CustomJS(code="explorer.point(cb_data)")))
    source.selected.js_on_change("indices", CustomJS(code="explorer.select()"))
    return json_item(plot)
