"""A phylogeny in the morphospace."""

import numpy as np
from matplotlib.axes import Axes

from shapemetric.plot.layout import chart, plane
from shapemetric.plot.marks import Marks, PerShape
from shapemetric.plot.ordination import Ordination
from shapemetric.plot.pen import annotate, dots, lines
from shapemetric.plot.scores import as_pair
from shapemetric.plot.style import GREY, INK
from shapemetric.statistics.phylogeny import PhylogeneticPCA

_MOST_NAMED = 60


def phylomorphospace(
    pca: PhylogeneticPCA,
    labels: PerShape = None,
    *,
    color: PerShape = None,
    components: tuple[int, int] = (0, 1),
    names: bool | None = None,
    ax: Axes | None = None,
) -> Axes:
    """Species on two components, joined by their tree through its estimated ancestors.

    The ancestors are grey, and the root is a ring.

    Parameters
    ----------
    pca
        What ``phylogenetic_pca`` returned.
    labels, color
        One value per species, in the order of ``pca.scores``, or a Series by species.
    components
        The horizontal and the vertical one, from 0.
    names
        Whether to write the species' names. By default, if there are at most 60.
    ax
        See ``help(plot)``.

    Examples
    --------
    >>> from shapemetric import ProcrustesMetric, Shapes, statistics
    >>> tips = [[[0, 0], [4, 0], top] for top in ([1, 2], [1, 3], [3, 2], [4, 3])]
    >>> tree = "((a:1,b:1):1,(c:1,d:1):1);"
    >>> pca = statistics.phylogenetic_pca(ProcrustesMetric(), Shapes(tips, names=[*"abcd"]), tree)
    >>> [text.get_text() for text in phylomorphospace(pca).texts]
    ['a', 'b', 'c', 'd']
    """
    count, available = pca.scores.shape
    if available < 2:
        raise ValueError("these species vary along one axis only, which makes no plane")
    pair, marks = as_pair(components, available), Marks.of(pca.scores, count, labels, color)
    places = np.vstack([pca.scores, pca.ancestors])[:, pair]
    named = count <= _MOST_NAMED if names is None else names
    ax = plane(ax, places, marks.room, margin=0.16 if named else 0.08)[0]
    chart(ax, *map(Ordination("PC", pca.explained_variance_ratio).name, pair))
    lines(ax, places[pca.edges], colors=GREY, linewidths=0.9, zorder=1)
    dots(ax, places[count + 1 :], s=9, color=GREY, zorder=2)
    dots(ax, places[[count]], s=30, facecolors="white", edgecolors=INK, linewidths=1, zorder=2)
    marks.scatter(ax, places[:count], most_size=34)
    marks.key(ax)
    if named:
        annotate(ax, places, dict(enumerate(map(str, pca.scores.index))), size=7.5, gap=3)
    return ax
