"""What a report is of, and the library's results that several of its sections show.

Nothing is computed here. Each result is one call, made as the commands make it, on one ``Sample``,
which keeps the means and the embedding that the calls share.
"""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
from scipy.linalg import polar

from shapemetric._core import NotSupportedError
from shapemetric.estimators.pca import ShapePCA
from shapemetric.metrics.base import Metric
from shapemetric.plot.arrangement import flatten, most_complete, rank_of, turn_onto
from shapemetric.plot.marks import NO_LABEL, as_texts, rows_by_level
from shapemetric.plot.views import SharedView, View, usual_view
from shapemetric.report.images import Figures
from shapemetric.shapes import Shapes
from shapemetric.statistics.bilateral import Symmetry
from shapemetric.statistics.clusters import find_clusters
from shapemetric.statistics.geometry import measurements_of
from shapemetric.statistics.models import LinearModel, linear_model
from shapemetric.statistics.outliers import GroupSpread, group_spread
from shapemetric.statistics.units import Units, find_units
from shapemetric.statistics.variables import gather
from shapemetric.statistics.vectors import Sample, Space, vectors_of
from shapemetric.support.arrays import FloatArray, IntArray

#: The commands' default ``--seed``.
SEED = 0
#: The values that a section gives its template, or ``None`` if the page has no use for the section.
Section = dict[str, Any] | None
MOST_COMPONENTS = 10
# This many curves are clustered unasked, and get only the components that are shown.
_MANY_CURVES, _USUAL_CLUSTERS = 50, 5
# Pictures of more landmarks than this are heavy, so the page has fewer of them.
_DENSE = 1000
# This many shapes show which way up the sample lies. They share a pose if the mean of their
# rotations shrinks nothing below this.
_MOST_POSED, _SHARED_POSE = 40, 0.7


@contextmanager
def optional() -> Iterator[None]:
    """If the library refuses these shapes, the section says why, and the page is still written."""
    try:
        yield
    except ValueError as refusal:
        raise NotSupportedError(str(refusal)) from refusal


def at_random(rows: IntArray, most: int) -> IntArray:
    """At most ``most`` of the rows, in their order, for a picture that has no room for all."""
    return np.sort(np.random.default_rng(SEED).permutation(rows)[:most])


@dataclass(frozen=True)
class Analysis:
    """Shapes under a metric, and the questions that the flags ask of them."""

    shapes: Shapes
    metric: Metric
    formula: str | None = None
    #: The column of the replicates, "auto" or None.
    units: str | None = "auto"
    control: str | None = None
    n_clusters: int | None = None
    #: Newick text, the column that names each shape's tip, and whether a shape may lack one.
    tree: str | None = None
    tips: str | None = None
    drop_incomplete: bool = False
    #: Each landmark's module.
    modules: list[str] | None = None
    #: That of the shapes as they were read, which ``shapes`` may be the symmetric part of.
    symmetry: Symmetry | None = None
    figures: Figures = field(default_factory=Figures)
    n_jobs: int | None = None
    progress: bool = False

    @cached_property
    def sample(self) -> Sample:
        return Sample.of(self.metric, self.shapes, self.n_jobs, self.progress)

    @property
    def running(self) -> dict[str, Any]:
        """The arguments that every long call takes."""
        return {"n_jobs": self.n_jobs, "progress": self.progress}

    @cached_property
    def labels(self) -> Any:
        """Each shape's class, as the page names it."""
        if self.shapes.labels is None:
            return np.full(len(self.shapes), "all", dtype=object)
        return np.array([text or NO_LABEL for text in as_texts(self.shapes.labels)], dtype=object)

    @cached_property
    def classes(self) -> dict[str, IntArray]:
        """The rows of each class. Shapes without a label make one more."""
        return rows_by_level(self.labels)

    @property
    def n_classes(self) -> int:
        """How many different labels the shapes have."""
        return 0 if self.shapes.labels is None else len(self.classes.keys() - {NO_LABEL})

    @cached_property
    def replicates(self) -> Units | None:
        """The wells or individuals within the classes."""
        codes = pd.factorize(self.labels)[0]
        return find_units(gather(self.sample), self.units, [codes], self.sample)

    def fit(self, formula: str, **options: Any) -> LinearModel:
        """The model that ``shapemetric test`` fits with the report's flags."""
        flags: dict[str, Any] = {"units": self.units, "tree": self.tree, "tips": self.tips}
        flags |= {"drop_incomplete": self.drop_incomplete, "random_state": SEED}
        return linear_model(self.metric, self.sample, formula, **flags | self.running | options)

    def fit_to_labels(self, formula: str) -> LinearModel:
        """The same, without the shapes that have no label."""
        return self.fit(formula, drop_incomplete=self.drop_incomplete or NO_LABEL in self.classes)

    @cached_property
    def class_model(self) -> LinearModel:
        return self.fit_to_labels("label")

    @property
    def landmarks(self) -> bool:
        return self.metric.kind == "landmarks"

    @property
    def many_curves(self) -> bool:
        return not self.landmarks and len(self.shapes) >= _MANY_CURVES

    @property
    def dense(self) -> bool:
        return self.landmarks and len(self.shapes[0]) > _DENSE

    @property
    def planar(self) -> bool:
        """Whether the shapes are landmarks in a plane: deformation grids show little of others."""
        return self.landmarks and rank_of(self.mean) == 2

    @property
    def solid(self) -> bool:
        return self.landmarks and rank_of(self.mean) == 3

    @cached_property
    def view(self) -> View:
        """How pictures show the mean and what is laid on it: the way up that most shapes lie."""
        if usual_view(self.metric) == "original":
            return "original"
        try:
            some = self.shapes[at_random(np.arange(len(self.shapes)), _MOST_POSED)]
            rotations = [self.metric.align(self.mean, shape).rotation for shape in some]
        except NotSupportedError:
            return "original"
        turn, shrinking = polar(np.mean(rotations, axis=0))
        # Outlines that share a pose, such as letters or leaves, are easier to recognise in it.
        is_posed = not self.landmarks and np.linalg.eigvalsh(shrinking)[0] > _SHARED_POSE
        return SharedView("original" if is_posed else "level", flatten(self.mean) @ turn, turn)

    def view_of(self, mean: FloatArray) -> View:
        """The same view of another mean, which has a pose of its own."""
        if not isinstance(self.view, SharedView):
            return self.view
        onto = self.metric.align(self.mean, mean).rotation.T
        return SharedView(self.view.name, self.view.shape, onto @ self.view.turn)

    def laid_on_mean(self, rows: IntArray | list[int]) -> Shapes:
        """These shapes, ready for ``view``."""
        shapes = self.shapes[rows]
        if not isinstance(self.view, SharedView):
            return shapes
        # A flattened shape already holds its rings.
        turned = (turn_onto(self.metric, self.mean, shape) for shape in shapes)
        return shapes.with_points(turned, rings=None)

    @cached_property
    def like(self) -> FloatArray | None:
        """For curve sets, the shape whose layout computed shapes are drawn in."""
        return most_complete(self.shapes) if self.metric.kind == "curve_sets" else None

    @cached_property
    def measurements(self) -> pd.DataFrame:
        kind = self.metric.part_kind or self.shapes.kind or "outlines"
        return measurements_of(self.shapes, kind, self.n_jobs)

    @cached_property
    def space(self) -> Space:
        """The vectors that ``shapemetric measure`` takes its scores and clusters from."""
        return vectors_of(self.metric, self.sample)

    @cached_property
    def mean(self) -> FloatArray:
        """The shape at which the tangent space is taken. Not every metric has one."""
        return np.asarray(vectors_of(self.metric, self.sample, "tangent").base)

    @cached_property
    def components(self) -> tuple[ShapePCA, FloatArray]:
        """The PCA of the tangent space, and every shape's scores."""
        count = MOST_COMPONENTS if self.many_curves else None
        pca = ShapePCA(self.metric, n_components=count, **self.running)
        with optional():
            self.sample.space("tangent")  # Else ShapePCA would make an embedding of its own.
            return pca, pca.fit_transform(self.sample)

    @cached_property
    def clusters(self) -> IntArray | None:
        if self.n_clusters:
            return find_clusters(self.space.scores, self.n_clusters, SEED)
        if self.n_clusters is None and self.many_curves:
            with suppress(ValueError):  # There may be too few different shapes.
                return find_clusters(self.space.scores, _USUAL_CLUSTERS, SEED)
        return None

    @cached_property
    def by_class(self) -> GroupSpread:
        """The classes' means, and the distances to them by which outliers are found."""
        return group_spread(self.metric, self.sample, self.labels, **self.running)
