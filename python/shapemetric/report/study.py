"""The statistics that a report's sections share, each computed once."""

from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from shapemetric._core import NotSupportedError
from shapemetric.estimators.cva import ShapeCVA
from shapemetric.estimators.pca import ShapePCA
from shapemetric.metrics.base import Metric
from shapemetric.plot.geometry import most_complete, rank_of
from shapemetric.plot.marks import as_texts
from shapemetric.plot.style import natural_order
from shapemetric.shapes import Shapes
from shapemetric.statistics.clusters import find_clusters
from shapemetric.statistics.coordinates import principal_coordinates
from shapemetric.statistics.measurements import measure
from shapemetric.statistics.outliers import FEWEST_JUDGED, outlier_limits
from shapemetric.support.arrays import FloatArray, IntArray

SEED = 0
# A mean of curves takes tens of alignments per curve, so each fit takes about this many of them.
MOST_FITTED = 300
_FEWEST_FITTED_PER_CLASS = 50
# Classes that explain less of the variance than this lie close to the mean of all.
_ALIKE = 0.1
_USUAL_CLUSTERS, _FEWEST_CLUSTERED = 5, 50
_ROUNDING = 1e-6


@dataclass(frozen=True)
class Group:
    """The shapes of one label, their mean, and their distances to it."""

    name: str
    members: IntArray
    mean: FloatArray
    distances: FloatArray

    @property
    def variance(self) -> float:
        return float(self.distances @ self.distances / max(len(self.members) - 1, 1))


@dataclass(frozen=True)
class Outliers:
    """For each shape: its place among the groups, its distance to that mean, and the limit."""

    groups: list[Group]
    codes: IntArray
    distances: FloatArray
    limits: FloatArray


@dataclass(frozen=True)
class Study:
    """A sample under a metric. Shapes of one ``individuals`` value are never split by a fold."""

    shapes: Shapes
    metric: Metric
    individuals: Any = None
    n_jobs: int | None = None
    progress: bool = False
    formula: str | None = None
    #: The column of the replicates.
    units: str | None = None
    control: str | None = None
    n_clusters: int | None = None

    @property
    def running(self) -> dict[str, Any]:
        return {"n_jobs": self.n_jobs, "progress": self.progress}

    @cached_property
    def labels(self) -> Any:
        """As text, and empty where a shape has none."""
        given = [""] * len(self.shapes) if self.shapes.labels is None else self.shapes.labels
        return np.array(as_texts(list(given)), dtype=object)

    @cached_property
    def classes(self) -> dict[str, IntArray]:
        """The members of each label."""
        members: dict[str, list[int]] = {}
        for index, label in enumerate(self.labels):
            members.setdefault(label, []).append(index)
        return {name: np.array(members[name]) for name in sorted(members, key=natural_order)}

    def title_of(self, label: str) -> str:
        return label or ("(no label)" if len(self.classes) > 1 else "all")

    @property
    def dense(self) -> bool:
        """Whether there are so many landmarks that the page has room for fewer pictures."""
        return self.landmarks and len(self.shapes[0]) > 1000

    @property
    def planar(self) -> bool:
        """Whether the shapes are landmarks in a plane: deformation grids show little of others."""
        return self.landmarks and rank_of(self.whole.mean) == 2

    @property
    def landmarks(self) -> bool:
        return self.metric.kind == "landmarks"

    @cached_property
    def like(self) -> FloatArray | None:
        """For curve sets, the shape whose layout computed shapes are drawn in."""
        return most_complete(self.shapes) if self.metric.kind == "curve_sets" else None

    @cached_property
    def measured(self) -> pd.DataFrame:
        """Each shape's columns, followed by its measurements."""
        return measure(self.shapes, self.metric).reset_index(allow_duplicates=True)

    @property
    def measurements(self) -> pd.DataFrame:
        given = len(self.shapes.columns) + ("name" in self.shapes.metadata)
        return self.measured.iloc[:, given:].select_dtypes("number")

    @cached_property
    def coordinates(self) -> FloatArray:
        """The embedding. That of many curves is made from the coarse distance."""
        rough = len(self.fitted) < len(self.shapes)
        return principal_coordinates(
            self.metric, self.shapes, rough=rough, random_state=SEED, **self.running
        )

    @cached_property
    def vectors(self) -> FloatArray:
        """A row per shape, whose distances stand for the metric's."""
        with suppress(NotSupportedError):
            if self.landmarks and self.components:
                return self.components[1]
        return self.coordinates

    @cached_property
    def clusters(self) -> IntArray | None:
        count = self.n_clusters
        if count is not None:
            return find_clusters(self.coordinates, count, SEED) if count else None
        if not self.landmarks and len(self.shapes) >= _FEWEST_CLUSTERED:
            with suppress(ValueError):  # too few different shapes
                return find_clusters(self.coordinates, _USUAL_CLUSTERS, SEED)
        return None

    @cached_property
    def fitted(self) -> IntArray:
        """The shapes that the mean of all and its principal components are fitted to."""
        everyone = np.arange(len(self.shapes))
        return everyone if self.landmarks else at_random(everyone, MOST_FITTED)

    def fitted_in(self, members: IntArray) -> IntArray:
        """Those of a class that its mean and the canonical variates are fitted to."""
        most = max(MOST_FITTED // len(self.classes), _FEWEST_FITTED_PER_CLASS)
        whole = self.landmarks or len(self.shapes) <= MOST_FITTED
        return members if whole else at_random(members, most)

    @cached_property
    def varies(self) -> bool:
        sample = self.shapes[self.fitted]
        return bool(self.metric.pairwise(sample, sample[:1], incomparable="inf").max() > _ROUNDING)

    @cached_property
    def components(self) -> tuple[ShapePCA, FloatArray] | None:
        """The fitted PCA and every shape's scores, or ``None`` if the shapes do not vary."""
        if not self.varies:
            return None
        pca = ShapePCA(self.metric, **self.running).fit(self.shapes[self.fitted])
        return pca, pca.transform(self.shapes)

    @cached_property
    def variates(self) -> tuple[ShapeCVA, IntArray, FloatArray]:
        """The fitted CVA, the shapes to show, and their scores.

        Curves have so many coordinates that any classes separate, so others than those of the fit
        are shown.
        """
        cva = ShapeCVA(self.metric, **self.running)
        labelled = np.flatnonzero(self.labels)
        fitted = shown = labelled
        if not self.landmarks:
            halves = [
                self.fitted_in(members)[::2] for name, members in self.classes.items() if name
            ]
            fitted = np.concatenate(halves)
            shown = at_random(np.setdiff1d(labelled, fitted), 2 * MOST_FITTED)
        if not len(shown):
            raise ValueError("every class has a single shape")
        cva.fit(self.shapes[fitted], self.labels[fitted])
        return cva, shown, cva.transform(self.shapes[shown])

    @cached_property
    def whole(self) -> Group:
        mean = self.components[0].mean_ if self.components else self._mean_of(self.fitted)
        return self._group("", np.arange(len(self.shapes)), mean)

    @cached_property
    def groups(self) -> list[Group]:
        if len(self.classes) == 1:
            return [self.whole]
        means = self._tangent_means()
        if means is None:
            means = [self._mean_of(self.fitted_in(members)) for members in self.classes.values()]
        return [
            self._group(self.title_of(name), members, mean)
            for (name, members), mean in zip(self.classes.items(), means, strict=True)
        ]

    def _tangent_means(self) -> list[FloatArray] | None:
        """The means of large classes that are much alike, from the average of their scores.

        Between such classes, the means of random parts would show only chance.
        """
        if len(self.fitted) == len(self.shapes) or self.components is None:
            return None
        pca, scores = self.components
        centres = np.array([scores[members].mean(axis=0) for members in self.classes.values()])
        shares = [len(members) / len(scores) for members in self.classes.values()]
        between = shares @ ((centres - scores.mean(axis=0)) ** 2).sum(axis=1)
        alike = between < _ALIKE * scores.var(axis=0).sum()
        return list(pca.inverse_transform(centres)) if alike else None

    def _mean_of(self, rows: IntArray) -> FloatArray:
        return self.metric.mean(self.shapes[rows], n_jobs=self.n_jobs).points

    def _group(self, name: str, members: IntArray, mean: FloatArray) -> Group:
        distances = self.metric.pairwise(self.shapes[members], [mean], n_jobs=self.n_jobs)
        return Group(name, members, mean, distances[:, 0])

    @cached_property
    def outliers(self) -> Outliers:
        """By class, as ``find_outliers`` has it, unless most classes are too small to judge."""
        judged = sum(len(m) for m in self.classes.values() if len(m) >= FEWEST_JUDGED)
        groups = self.groups if 2 * judged >= len(self.shapes) else [self.whole]
        codes, distances = np.empty(len(self.shapes), np.int64), np.empty(len(self.shapes))
        for code, group in enumerate(groups):
            codes[group.members], distances[group.members] = code, group.distances
        return Outliers(groups, codes, distances, outlier_limits(distances, codes))

    def laid_on(self, mean: FloatArray, rows: IntArray) -> list[FloatArray]:
        """These shapes, normalised and aligned to ``mean``."""
        return [self.metric.geodesic(mean, self.shapes[row], 2)[1] for row in rows]

    def subsample(self, most: int) -> IntArray:
        """At most ``most`` shapes, drawn from the classes in turn and listed class by class."""
        random = np.random.default_rng(SEED)
        order = np.concatenate(list(self.classes.values()))
        turns = np.concatenate([random.permutation(len(m)) for m in self.classes.values()])
        return np.asarray(order[np.sort(np.argsort(turns, kind="stable")[:most])])


def at_random(rows: IntArray, most: int) -> IntArray:
    return np.sort(np.random.default_rng(SEED).permutation(rows)[:most])
