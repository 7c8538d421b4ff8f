"""The sections that describe the sample. Each returns its elements."""

from typing import Any

import matplotlib.pyplot as plt
import numpy as np
from matplotlib.axes import Axes

from shapemetric import plot
from shapemetric.plot.geometry import box, drawable, visible_magnification
from shapemetric.plot.layout import Scene, fitted
from shapemetric.plot.pen import Pen
from shapemetric.plot.style import MOST_CLASSES, RED
from shapemetric.plot.variation import draw_mean
from shapemetric.plot.views import View, usual_view, view_of
from shapemetric.report.markup import Html, picture, table, tag
from shapemetric.report.study import MOST_FITTED, Group, Study, at_random
from shapemetric.shapes.origin import Origin
from shapemetric.statistics.outliers import FEWEST_FOR_OWN_LIMIT, FEWEST_JUDGED
from shapemetric.support.arrays import FloatArray, IntArray
from shapemetric.support.wording import counted

_MOST_IN_SHEET = 60
_MOST_OUTLIERS_DRAWN = 10
_MOST_LISTED = 1000
_MOST_NUMBERED = 30


def _card_axes(study: Study, inches: float) -> Axes:
    """Axes that fill a figure, which is lower for wide landmarks."""
    mean, height = study.whole.mean, 1.0
    if study.landmarks:
        height = box(fitted([mean], view_of(mean, usual_view(study.metric)))[0])[1][1]
    return plt.figure(figsize=(inches, inches * min(height + 0.2, 0.9))).add_axes((0, 0, 1, 1))


def _drawn(study: Study, group: Group, rows: IntArray) -> tuple[Pen, list[FloatArray]]:
    """The group's mean, followed by these shapes laid on it."""
    shapes = drawable(study.metric, [group.mean, *study.laid_on(group.mean, rows)], study.like)
    return Pen.of(study.metric, shapes[0], None, Origin.of(study.shapes)), shapes


def _card(ax: Axes, title: str, detail: str) -> Html:
    return tag("figure", picture(ax, title, crop=False), tag("figcaption", tag("b", title), detail))


def sample(study: Study) -> list[Html]:
    chosen = study.subsample(12 if study.dense else _MOST_IN_SHEET)
    ax = plot.sheet(study.shapes[chosen], kind=study.metric.part_kind)
    which = "Every shape"
    if len(chosen) < len(study.shapes):
        which = f"{len(chosen)} of the {len(study.shapes):,} shapes, drawn at random"
        which += " from each class in turn" if len(study.classes) > 1 else ""
    return [
        tag("p", f"{which}. Each is in its own pose, scaled to its cell."),
        picture(ax, "A sheet of the sample's shapes"),
    ]


def outliers(study: Study) -> list[Html]:
    judging = study.outliers
    groups, distances, limits = judging.groups, judging.distances, judging.limits
    judged, whose = int(np.isfinite(limits).sum()), "its class's" if len(groups) > 1 else "the"
    if not judged:
        return [tag("p", f"Finding outliers takes at least {FEWEST_JUDGED} shapes.")]

    found = sorted(np.flatnonzero(distances > limits), key=lambda i: -distances[i] / limits[i])
    rule = (
        f"{len(found):,} of {counted(judged, 'shape')} flagged. A shape is flagged if its distance "
        f"to {whose} mean is more than 1.5 interquartile ranges above the upper quartile. "
        "That flags a few in any sample, so look before you remove one."
    )
    if len(groups) > 1 and min(len(group.members) for group in groups) < FEWEST_FOR_OWN_LIMIT:
        rule += f" Classes of under {FEWEST_FOR_OWN_LIMIT} use the quartiles of the whole sample."
    if judged < len(study.shapes):
        rule += f" Classes of under {FEWEST_JUDGED} are not checked."
    if not found:
        return [tag("p", rule)]

    cards: list[Html] = []
    rows = []
    for i in found[:_MOST_LISTED]:
        name, label = study.shapes.names[i], study.labels[i]
        rows.append([name, label, str(i + 1), f"{distances[i]:.4f}", f"{limits[i]:.4f}"])
        if len(cards) < (4 if study.dense else _MOST_OUTLIERS_DRAWN):
            ax = _over_mean(study, groups[judging.codes[i]], int(i))
            cards.append(_card(ax, name, f"{label}{label and ': '}{distances[i]:.3f}"))
    header = ["Shape", "Class", "Place in the input", "Distance", "Limit"]
    if study.shapes.labels is None:
        header, *rows = ([row[0], *row[2:]] for row in [header, *rows])
    listed = f" The table has the first {_MOST_LISTED:,}." if len(found) > _MOST_LISTED else ""
    return [
        tag("p", rule),
        tag("p", f"The farthest past their limit are drawn over their mean, in grey.{listed}"),
        tag("div", *cards, class_="cards"),
        table(header, rows),
    ]


def _over_mean(study: Study, group: Group, row: int) -> Axes:
    pen, (centre, shape) = _drawn(study, group, np.array([row]))
    view = view_of(centre, usual_view(study.metric))
    scene = Scene(_card_axes(study, 2.4), np.vstack([centre, shape]), view)
    pen.draw_change(scene.ax, scene(centre), scene(shape), RED, 1.3)
    return scene.ax


def _mean_of_all(study: Study) -> Axes:
    most = 10 if study.dense else 500 if study.landmarks else 60
    pen, (centre, *others) = _drawn(study, study.whole, at_random(study.whole.members, most))
    numbers = study.landmarks and len(centre) <= _MOST_NUMBERED

    def draw(view: View, ax: Axes | None) -> Axes:
        return draw_mean(pen, centre, others, view, numbers, ax)

    return (
        plot.three_views(draw)[0] if centre.shape[1] == 3 else draw(usual_view(study.metric), None)
    )


def means(study: Study) -> list[Html]:
    text = (
        "The mean of all shapes, in black, over the aligned sample. The variance, which is the "
        f"sum of squared distances to it over n - 1, is {study.whole.variance:.3g}."
    )
    if len(study.fitted) < len(study.shapes):
        text += f" To save time, it is the mean of a random {MOST_FITTED}."
        text += " The classes' means are approximate too." if len(study.classes) > 1 else ""
    parts = [tag("p", text), picture(_mean_of_all(study), "The mean shape over the aligned sample")]
    if len(study.classes) < 2:
        return parts

    groups = study.groups
    centres = [group.mean for group in groups]
    offsets = study.metric.pairwise(centres, [study.whole.mean], n_jobs=study.n_jobs)[:, 0]
    most = 6 if study.dense else MOST_CLASSES
    drawn = sorted(sorted(range(len(groups)), key=lambda i: -len(groups[i].members))[:most])
    magnify = visible_magnification(offsets[drawn].max())
    cards = []
    for i in drawn:
        ax = _card_axes(study, 3)
        if study.planar:
            options: dict[str, Any] = {"magnify": magnify, "links": study.shapes.links}
            plot.deformation(
                study.metric, study.whole.mean, centres[i], n_cells=16, ax=ax, **options
            )
        else:
            members = at_random(groups[i].members, 5 if study.dense else 30)
            pen, (centre, *others) = _drawn(study, groups[i], members)
            # Outlines are easier to recognise in their own pose.
            draw_mean(pen, centre, others, "level" if study.landmarks else "original", False, ax)
        cards.append(_card(ax, groups[i].name, counted(len(groups[i].members), "shape")))
    text = "Each class's mean over some of its members."
    if study.planar:
        text = "The grid bends from the mean of all shapes, in grey, to each class's mean."
        text += f" The differences are magnified {magnify} times." if magnify > 1 else ""
    if len(drawn) < len(groups):
        text += f" The {len(drawn)} largest classes are drawn."
    rows = (
        [g.name, len(g.members), f"{g.variance:.3g}" if len(g.members) > 1 else "", f"{d:.4f}"]
        for g, d in zip(groups, offsets, strict=True)
    )
    return [
        *parts,
        tag("h3", "Group means"),
        tag("p", text),
        tag("div", *cards, class_="cards wide"),
        table(["Class", "Shapes", "Variance", "Distance to the mean of all"], rows),
    ]
