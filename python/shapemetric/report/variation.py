"""The sections on how shapes vary: principal components and canonical variates."""

from typing import Any

import numpy as np

from shapemetric import plot
from shapemetric._core import NotSupportedError
from shapemetric.plot.geometry import visible_magnification
from shapemetric.report.markup import Html, picture, table, tag
from shapemetric.report.study import Study

_NO_VARIATION = "The sample has no variation in shape to show."
_MOST_ENCLOSED = 8


def morphospace(study: Study) -> list[Html]:
    if study.components is None:
        return [tag("p", _NO_VARIATION)]
    pca, scores = study.components
    text = "The first principal components in the tangent space at the mean. "
    drawn: Any = None
    if not study.landmarks:
        text, drawn = text + "Some of the sample's shapes are drawn where they lie.", "sample"
    elif not study.dense:
        text += "The grey shapes are those that the components give at each place."
        drawn = "grid"
    if len(study.fitted) < len(study.shapes):
        text += f" To save time, the components are fitted to a random {len(study.fitted)} shapes."
    ax = plot.morphospace(pca, study.shapes, shapes=drawn, scores=scores, **_borders(study))
    shares = pca.explained_variance_ratio_[:10]
    return [
        tag("p", text),
        picture(ax, "The morphospace"),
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
    steps = [-reach, reach] if study.landmarks else None
    ax = plot.modes(pca, deviations=steps, grid=study.planar, like=study.like)
    text = (
        "The mean, in grey, moved along each component by standard deviations (SD) of the scores."
    )
    text += " Going past 2 SD exaggerates the variation, to show it." if reach > 2 else ""
    return [tag("p", text), picture(ax, "The modes of variation")]


def variates(study: Study) -> list[Html]:
    if sum(map(bool, study.classes)) < 2:
        return []
    try:
        cva, rows, scores = study.variates
    except NotSupportedError:
        raise
    except ValueError as error:
        return [tag("p", f"There are no canonical variates: {error}.")]
    shapes, labels = study.shapes[rows], study.labels[rows]
    if scores.shape[1] == 1:
        ax = plot.histogram(cva, shapes, labels, scores=scores)
    else:
        ax = plot.morphospace(cva, shapes, labels, shapes=None, scores=scores, **_borders(study))
    text = "The directions that best separate the classes. " + (
        "They were fitted to the very shapes that are shown, so even classes drawn at random would "
        "look apart: judge by the classification."
        if study.landmarks
        else f"The {len(rows):,} shapes that are shown took no part in finding them."
    )
    changes = plot.modes(cva, 2, grid=study.planar, like=study.like)
    return [
        tag("p", text),
        picture(ax, "The canonical variates"),
        tag("p", "The mean, in grey, and the change in shape that goes with each variate."),
        picture(changes, "The change in shape along the variates"),
    ]


def _borders(study: Study) -> dict[str, Any]:
    return (
        {"enclose": "hull"} if study.landmarks and 1 < len(study.classes) <= _MOST_ENCLOSED else {}
    )
