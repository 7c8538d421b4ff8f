"""The statistics that a report's sections share."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from shapemetric.estimators.pca import ShapePCA
from shapemetric.metrics.base import Metric
from shapemetric.metrics.results import MeanShape
from shapemetric.plot.geometry import most_complete
from shapemetric.plot.style import natural_order
from shapemetric.shapes import Shapes
from shapemetric.support.arrays import FloatArray, IntArray

SEED = 0
_ROUNDING = 1e-6


@dataclass(frozen=True)
class Group:
    """The shapes of one label, their mean, and their distances to it."""

    name: str
    members: IntArray
    mean: MeanShape
    distances: FloatArray


@dataclass(frozen=True)
class Study:
    """A sample under a metric. Shapes of one ``individuals`` value are never split by a fold."""

    shapes: Shapes
    metric: Metric
    individuals: Any = None
    n_jobs: int | None = None
    progress: bool = False

    @cached_property
    def labels(self) -> Any:
        """As text, and empty where a shape has none."""
        given = [""] * len(self.shapes) if self.shapes.labels is None else self.shapes.labels
        return np.array([str(label) for label in given], dtype=object)

    @cached_property
    def classes(self) -> dict[str, IntArray]:
        """The members of each label."""
        members: dict[str, list[int]] = {}
        for index, label in enumerate(self.labels):
            members.setdefault(label, []).append(index)
        return {name: np.array(members[name]) for name in sorted(members, key=natural_order)}

    @property
    def landmarks(self) -> bool:
        return self.metric.kind == "landmarks"

    @cached_property
    def like(self) -> FloatArray | None:
        """For curve sets, the shape whose layout computed shapes are drawn in."""
        return most_complete(self.shapes) if self.metric.kind == "curve_sets" else None

    @cached_property
    def mean(self) -> MeanShape:
        return self.metric.mean(self.shapes, n_jobs=self.n_jobs, progress=self.progress)

    @cached_property
    def groups(self) -> list[Group]:
        return [self._group(name, members) for name, members in self.classes.items()]

    def _group(self, name: str, members: IntArray) -> Group:
        shapes = self.shapes[members]
        mean = self.mean
        if len(members) < len(self.shapes):
            mean = self.metric.mean(shapes, n_jobs=self.n_jobs)
            if self.landmarks:  # Outlines are easier to recognise in their own pose.
                turn = self.metric.align(self.mean.points, mean.points).rotation.T
                mean = replace(mean, points=mean.points @ turn, aligned=mean.aligned @ turn)
        distances = self.metric.pairwise(shapes, [mean.points], n_jobs=self.n_jobs)[:, 0]
        return Group(name or "(no label)", members, mean, distances)

    @cached_property
    def components(self) -> tuple[ShapePCA, FloatArray] | None:
        """The fitted PCA and the scores, or ``None`` if the shapes do not vary."""
        if len(self.shapes) < 2 or not self.mean.variance > _ROUNDING**2:
            return None
        pca = ShapePCA(self.metric, n_jobs=self.n_jobs, progress=self.progress)
        return pca, pca.fit_transform(self.shapes)

    def subsample(self, most: int) -> IntArray:
        """At most ``most`` shapes, drawn from the classes in turn and listed class by class."""
        random = np.random.default_rng(SEED)
        order = np.concatenate(list(self.classes.values()))
        turns = np.concatenate([random.permutation(len(m)) for m in self.classes.values()])
        return np.asarray(order[np.sort(np.argsort(turns, kind="stable")[:most])])
