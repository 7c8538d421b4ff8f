"""The sections that a tree, a shape's sides or its modules call for."""

from contextlib import suppress
from typing import Any

from shapemetric import plot
from shapemetric.report.analysis import SEED, Analysis, Section, optional
from shapemetric.statistics.covariation import modularity
from shapemetric.statistics.means import group_means
from shapemetric.statistics.modules import integration
from shapemetric.statistics.phylogeny import phylogenetic_pca, phylogenetic_signal


def phylogeny(analysis: Analysis) -> Section:
    if analysis.tree is None:
        return None
    given = analysis.metric, analysis.sample, analysis.tree
    options: dict[str, Any] = {"tips": analysis.tips, "drop_incomplete": analysis.drop_incomplete}
    options |= analysis.running
    section: dict[str, Any] = {"signal": phylogenetic_signal(*given, random_state=SEED, **options)}
    with suppress(ValueError):  # The metric may have no tangent space.
        pca, labels = phylogenetic_pca(*given, **options), None
        if analysis.n_classes > 1:
            keys = analysis.shapes.columns.get(analysis.tips or "", analysis.shapes.names)
            of_tip = dict(zip(map(str, keys), analysis.labels, strict=True))
            labels = [of_tip.get(str(tip)) for tip in pca.scores.index]
        ax = plot.phylomorphospace(pca, labels)
        section["plane"] = analysis.figures.add("phylomorphospace", ax)
    return section


def symmetry(analysis: Analysis) -> Section:
    if analysis.symmetry is None:
        return None
    return {"terms": analysis.symmetry.table.rename_axis("term").reset_index()}


def modules(analysis: Analysis) -> Section:
    if analysis.modules is None:
        return None
    units = None if analysis.tree else analysis.replicates
    options: dict[str, Any] = {"random_state": SEED, **analysis.running}
    with optional():
        shapes: Any = analysis.sample
        if units is not None:  # These tests shuffle single shapes, which must be independent.
            shapes = group_means(analysis.metric, shapes, units.codes, **analysis.running)
        given = analysis.metric, shapes, analysis.modules
        tied = integration(*given, units=None, tree=analysis.tree, tips=analysis.tips, **options)
        return {
            "units": units,
            "modularity": None if analysis.tree else modularity(*given, **options),
            "integration": tied,
            "pairs": tied.pairs.rename_axis("module").reset_index(allow_duplicates=True),
        }
