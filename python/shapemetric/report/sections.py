"""The sections that describe the sample. Each returns its elements."""

import matplotlib.pyplot as plt
import numpy as np
from matplotlib.axes import Axes

from shapemetric import plot
from shapemetric.plot.geometry import box, drawable, rank_of, visible_magnification
from shapemetric.plot.layout import Scene, fitted
from shapemetric.plot.pen import Pen
from shapemetric.plot.style import MOST_CLASSES, RED
from shapemetric.plot.views import view_of
from shapemetric.report.markup import Html, picture, table, tag
from shapemetric.report.study import Group, Study
from shapemetric.statistics.outliers import FEWEST_FOR_OWN_LIMIT, FEWEST_JUDGED, outlier_limits

_MOST_IN_SHEET = 60
_MOST_OUTLIERS_DRAWN = 10
_MOST_LISTED = 1000
_NO_VARIATION = "The sample has no variation in shape to show."


def _card_axes(study: Study, inches: float) -> Axes:
    """Axes that fill a figure, which is lower for wide shapes."""
    (mean,) = drawable(study.metric, [study.mean.points], study.like)
    height = box(fitted([mean], view_of(mean))[0])[1][1]
    return plt.figure(figsize=(inches, inches * min(height + 0.2, 0.9))).add_axes((0, 0, 1, 1))


def _card(ax: Axes, title: str, detail: str) -> Html:
    return tag("figure", picture(ax, title, crop=False), tag("figcaption", tag("b", title), detail))


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}" + ("" if count == 1 else "es" if noun.endswith("s") else "s")


def sample(study: Study) -> list[Html]:
    chosen = study.subsample(_MOST_IN_SHEET)
    ax = plot.sheet(study.shapes[chosen], kind=study.metric.part_kind)
    ax.set_rasterization_zorder(2.5)  # All but the text: traced outlines make large SVG files.
    which = "Every shape"
    if len(chosen) < len(study.shapes):
        which = f"{len(chosen)} of the {len(study.shapes):,} shapes, drawn at random"
        which += " from each class in turn" if len(study.classes) > 1 else ""
    return [
        tag("p", f"{which}. Each is in its own pose, scaled to its cell."),
        picture(ax, "A sheet of the sample's shapes"),
    ]


def outliers(study: Study) -> list[Html]:
    groups, whose = study.groups, "its class's" if len(study.classes) > 1 else "the"
    if 2 * _judged(groups) < len(study.shapes):
        distances = study.metric.pairwise(study.shapes, [study.mean.points], n_jobs=study.n_jobs)
        groups, whose = [Group("", np.arange(len(distances)), study.mean, distances[:, 0])], "the"
    judged = _judged(groups)
    if not judged:
        return [tag("p", f"Finding outliers takes at least {FEWEST_JUDGED} shapes.")]

    distances = np.concatenate([group.distances for group in groups])
    places = np.array([(g, m) for g, group in enumerate(groups) for m in range(len(group.members))])
    limits = outlier_limits(distances, places[:, 0])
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
    for outlier in found[:_MOST_LISTED]:
        group = groups[places[outlier, 0]]
        index = int(group.members[places[outlier, 1]])
        name, label = study.shapes.names[index], study.labels[index]
        rows.append(
            [name, label, str(index + 1), f"{distances[outlier]:.4f}", f"{limits[outlier]:.4f}"]
        )
        if len(cards) < _MOST_OUTLIERS_DRAWN:
            ax = _over_mean(study, group, places[outlier, 1])
            cards.append(_card(ax, name, f"{label}{label and ': '}{distances[outlier]:.3f}"))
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


def _judged(groups: list[Group]) -> int:
    return sum(len(group.members) for group in groups if len(group.members) >= FEWEST_JUDGED)


def _over_mean(study: Study, group: Group, member: int) -> Axes:
    pair = [group.mean.points, group.mean.aligned[member]]
    centre, shape = drawable(study.metric, pair, study.like)
    scene = Scene(_card_axes(study, 2.4), np.vstack([centre, shape]))
    Pen.of(study.metric, centre, None).draw_change(scene.ax, scene(centre), scene(shape), RED, 1.3)
    return scene.ax


def means(study: Study) -> list[Html]:
    ax = plot.mean(study.metric, study.mean, like=study.like)
    parts = [
        tag(
            "p",
            "The mean of all shapes, in black, over the aligned sample. The variance, which is the "
            f"sum of squared distances to it over n - 1, is {study.mean.variance:.3g}.",
        ),
        picture(ax, "The mean shape over the aligned sample"),
    ]
    if len(study.classes) < 2:
        return parts

    groups = study.groups
    centres = [group.mean.points for group in groups]
    offsets = study.metric.pairwise(centres, [study.mean.points], n_jobs=study.n_jobs)[:, 0]
    drawn = sorted(sorted(range(len(groups)), key=lambda i: -len(groups[i].members))[:MOST_CLASSES])
    magnify = visible_magnification(offsets[drawn].max())
    # A deformation grid needs a plane, and shows little in 3D.
    grids = study.landmarks and rank_of(study.mean.points) == 2
    cards = []
    for i in drawn:
        ax = _card_axes(study, 3)
        if grids:
            plot.deformation(
                study.metric, study.mean.points, centres[i], magnify=magnify, n_cells=16, ax=ax
            )
        else:
            plot.mean(study.metric, groups[i].mean, like=study.like, ax=ax)
        cards.append(_card(ax, groups[i].name, counted(len(groups[i].members), "shape")))
    text = "Each class's mean over its members."
    if grids:
        text = "The grid bends from the mean of all shapes, in grey, to each class's mean."
        text += f" The differences are magnified {magnify} times." if magnify > 1 else ""
    if len(drawn) < len(groups):
        text += f" The {len(drawn)} largest classes are drawn."
    rows = (
        [g.name, len(g.members), f"{g.mean.variance:.3g}" if len(g.members) > 1 else "", f"{d:.4f}"]
        for g, d in zip(groups, offsets, strict=True)
    )
    return [
        *parts,
        tag("h3", "Group means"),
        tag("p", text),
        tag("div", *cards, class_="cards wide"),
        table(["Class", "Shapes", "Variance", "Distance to the mean of all"], rows),
    ]


def morphospace(study: Study) -> list[Html]:
    if study.components is None:
        return [tag("p", _NO_VARIATION)]
    pca, scores = study.components
    text = "The first principal components in the tangent space at the mean. " + (
        "The grey shapes are those that the components give at each place."
        if study.landmarks
        else "Some of the sample's shapes are drawn where they lie."
    )
    shares = pca.explained_variance_ratio_[:10]
    return [
        tag("p", text),
        picture(plot.morphospace(pca, study.shapes, scores=scores), "The morphospace"),
        table(
            ["", *(f"PC{i + 1}" for i in range(len(shares)))],
            [
                ["Share of variance", *(f"{share:.1%}" for share in shares)],
                ["Cumulative", *(f"{share:.1%}" for share in np.cumsum(shares))],
            ],
        ),
    ]


def modes(study: Study) -> list[Html]:
    if study.components is None:
        return [tag("p", _NO_VARIATION)]
    pca = study.components[0]
    # Changes in landmarks are small, so they get fewer and larger cells.
    reach = 2 * visible_magnification(2 * np.sqrt(pca.explained_variance_[0]))
    ax = plot.modes(
        pca, deviations=[-reach, 0, reach] if study.landmarks else None, like=study.like
    )
    text = (
        "The mean, in grey, moved along each component by standard deviations (SD) of the scores."
    )
    text += " Going past 2 SD exaggerates the variation, to show it." if reach > 2 else ""
    return [tag("p", text), picture(ax, "The modes of variation")]
