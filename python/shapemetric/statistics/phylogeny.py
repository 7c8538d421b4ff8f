"""Shape on a phylogeny: its signal, and the phylomorphospace."""

from dataclasses import dataclass, field
from typing import Any, Literal

import numpy as np
import pandas as pd

from shapemetric import _core
from shapemetric.metrics.base import Metric
from shapemetric.statistics.shuffles import Permutations, shuffles_from
from shapemetric.statistics.study import Study
from shapemetric.statistics.trees import Tree, TreeSource
from shapemetric.statistics.variables import gather
from shapemetric.statistics.vectors import Sample, SpaceName
from shapemetric.support.arrays import FloatArray, IntArray, as_flag
from shapemetric.support.execution import execution
from shapemetric.support.seeds import RandomState


def on_tree(
    sample: Sample, tree: TreeSource, tips: str | None = None, drop_incomplete: bool = False
) -> tuple[Sample, Tree]:
    """The shapes that are used, and the tree of their species. The options are linear_model's."""
    study = Study.of(sample, gather(sample), tree, tips)
    if as_flag(drop_incomplete, "drop_incomplete"):
        study = study.only(study.find_complete([]))
    if (pruned := study.pruned_tree()) is None:
        raise ValueError("tree must be a Newick file or text, not None")
    return study.sample, pruned


@dataclass(frozen=True, eq=False)
class PhylogeneticSignal:
    """What ``phylogenetic_signal`` returns.

    Attributes
    ----------
    k
        1 if relatives are as alike as Brownian motion predicts, and less if they are less so.
    z, p
        The effect size and p-value, from shuffling the shapes among the tips.
    space
        Where the test was made: "tangent", "embedding" or "coordinates".
    """

    k: float
    z: float
    p: float
    space: str

    @property
    def table(self) -> pd.DataFrame:
        """The same, as one row."""
        return pd.DataFrame([vars(self)])


def phylogenetic_signal(
    metric: Metric | None,
    X: Any,
    tree: TreeSource,
    *,
    tips: str | None = None,
    drop_incomplete: bool = False,
    space: SpaceName = "auto",
    n_permutations: Permutations = 999,
    random_state: RandomState = None,
    n_jobs: int | None = None,
    progress: bool = False,
) -> PhylogeneticSignal:
    """Test whether related species have similar shapes, by Blomberg's K for many coordinates.

    Parameters
    ----------
    metric
        Any metric, or None if ``X`` is a table of numbers.
    X
        One shape per species, as ``Shapes`` with the tips' names. With ``metric=None``, a
        DataFrame or Series with those names as its index.
    tree
        A Newick file or text, with branch lengths.
    tips, drop_incomplete, space, n_permutations, random_state, n_jobs, progress
        As in ``linear_model``.

    Examples
    --------
    >>> lengths = pd.Series({"a": 1.0, "b": 1.2, "c": 3.0, "d": 3.1})
    >>> round(phylogenetic_signal(None, lengths, "((a:1,b:1):3,(c:1,d:1):3);").k, 2)
    2.25
    """
    shuffles = shuffles_from(n_permutations, random_state)
    sample, related = on_tree(Sample.of(metric, X, n_jobs, progress), tree, tips, drop_incomplete)
    found = sample.space(space)
    with execution(n_jobs, progress, "shuffles") as run:
        test = _core.statistics.phylogenetic_signal(found.vectors, related.native, shuffles, run)
    return PhylogeneticSignal(test.statistic, test.z, test.p, found.name)


@dataclass(frozen=True, eq=False)
class PhylogeneticPCA:
    """What ``phylogenetic_pca`` returns.

    Attributes
    ----------
    scores, ancestors
        DataFrames with the columns PC1, PC2, ...: the species, and the tree's inner nodes at their
        likeliest places under Brownian motion. The root comes first.
    edges
        (branches, 2): the parent and child of each, as rows of the species and then the ancestors.
    explained_variance, explained_variance_ratio
        Each component's variance, and its share.
    centre, components
        The origin and the orthonormal axes (components, coordinates), in the tangent space.
    ancestral_shapes
        The ancestors as ``Shapes`` or, without a metric, as an array. None in an embedding.
    """

    scores: pd.DataFrame = field(repr=False)
    ancestors: pd.DataFrame = field(repr=False)
    edges: IntArray = field(repr=False)
    explained_variance: FloatArray = field(repr=False)
    explained_variance_ratio: FloatArray
    centre: FloatArray = field(repr=False)
    components: FloatArray = field(repr=False)
    ancestral_shapes: Any = field(repr=False)


def phylogenetic_pca(
    metric: Metric | None,
    X: Any,
    tree: TreeSource,
    *,
    method: Literal["ordinary", "gls", "whitened", "aligned"] = "ordinary",
    tips: str | None = None,
    drop_incomplete: bool = False,
    space: SpaceName = "tangent",
    n_jobs: int | None = None,
    progress: bool = False,
) -> PhylogeneticPCA:
    """Principal components of species, with their ancestors: the phylomorphospace.

    Parameters
    ----------
    metric, X, tree, tips, drop_incomplete
        As in ``phylogenetic_signal``.
    method
        "ordinary": plain principal components. "gls": those of the evolutionary changes.
        "whitened": the same axes, with the phylogeny also taken out of the scores: each species
        keeps what those in the rows above it do not predict. "aligned": the axes that follow the
        phylogeny most.
    space
        "tangent" or, for a metric that has no tangent spaces, "embedding".
    n_jobs, progress
        The threads to use, and whether to draw a progress bar.

    Examples
    --------
    >>> lengths = pd.Series({"a": 1.0, "b": 2.0, "c": 4.0, "d": 5.0})
    >>> pca = phylogenetic_pca(None, lengths, "((a:1,b:1):1,(c:1,d:1):1);")
    >>> pca.ancestral_shapes.round(6).tolist(), pca.edges[:2].tolist()
    ([3.0, 2.0, 4.0], [[4, 5], [5, 0]])
    """
    methods = _core.statistics.PhylogeneticAxes.__members__
    if method not in methods:
        raise ValueError(f"method must be one of {', '.join(methods)}, not {method!r}")
    sample, related = on_tree(Sample.of(metric, X, n_jobs, progress), tree, tips, drop_incomplete)
    found = sample.space(space)
    with execution(n_jobs) as run:
        pca = _core.statistics.phylogenetic_pca(found.vectors, related.native, methods[method], run)

    inner = np.setdiff1d(np.arange(len(related.parents)), related.tips)
    rows = np.argsort(np.r_[related.tips, inner])
    names = [f"node {k + 1}" for k in range(len(inner))]
    columns = [f"PC{k + 1}" for k in range(len(pca.variances))]
    states = related.native.ancestors(found.vectors)[inner]
    return PhylogeneticPCA(
        pd.DataFrame(pca.scores, index=sample.index, columns=columns),
        pd.DataFrame(pca.node_scores[inner], index=names, columns=columns),
        np.c_[rows[related.parents[1:]], rows[1:]],
        pca.variances.copy(),
        pca.variances / pca.variances.sum(),
        pca.centre.copy(),
        pca.axes.T.copy(),
        None if found.name == "embedding" else found.shapes(states, names),
    )
