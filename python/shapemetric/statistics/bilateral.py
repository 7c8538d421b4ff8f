"""Bilateral symmetry: of paired structures, and of a structure with two halves."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from shapemetric import _core
from shapemetric.metrics.base import Metric
from shapemetric.metrics.packing import kind_number
from shapemetric.metrics.procrustes import ProcrustesMetric
from shapemetric.shapes import Shapes
from shapemetric.shapes.point_names import landmark_indices
from shapemetric.statistics.anova import RESIDUALS, anova_table
from shapemetric.statistics.column_roles import names_subjects, role_of
from shapemetric.statistics.means import in_order_of_appearance, shared_columns
from shapemetric.statistics.modules import Sliders, is_calibrated, sliders_of
from shapemetric.statistics.numberings import count_of, cross_codes, parts_of_each
from shapemetric.statistics.shuffles import Permutations, shuffles_from
from shapemetric.statistics.units import Units, is_auto, repeating_columns
from shapemetric.statistics.variables import Column, Data, gather, levels_of
from shapemetric.statistics.vectors import Sample, Space, SpaceName
from shapemetric.support.arrays import FloatArray, IntArray
from shapemetric.support.execution import execution
from shapemetric.support.notices import notify
from shapemetric.support.seeds import RandomState
from shapemetric.support.wording import listing

# A Procrustes distance from a shape to its own mirror image that suggests wrong pairs.
_FAR_FROM_SYMMETRIC = 0.35


@dataclass(frozen=True, eq=False)
class Symmetry:
    """What ``symmetry`` returns.

    Attributes
    ----------
    table
        As ``LinearModel.table``, with the rows "individual", "side" (directional asymmetry),
        "individual:side" (fluctuating asymmetry), each level of ``error``, "Residuals" (between
        replicates, if there are any) and "Total". The column "error" names the row that each is
        tested against, and "calibrated" is False for the plain tests.
    asymmetry
        A DataFrame with one row per individual: the distance between its sides, as "total" and,
        once the directional asymmetry is taken away, as "fluctuating".
    symmetric, asymmetric
        ``Shapes``, one per individual: the mean of its sides, and the first side less the second,
        added to the mean shape. They are named by individual, in order of first appearance.
    side_means
        ``Shapes``: the mean of each side. All three are arrays without a metric, and None in an
        embedding.
    space
        Where the test was made: "tangent", "embedding" or "coordinates".
    """

    table: pd.DataFrame
    asymmetry: pd.DataFrame = field(repr=False)
    symmetric: Any = field(repr=False)
    asymmetric: Any = field(repr=False)
    side_means: Any = field(repr=False)
    space: str


def symmetry(
    metric: Metric | None,
    X: Any,
    individuals: Column | None = None,
    sides: Column | None = None,
    *,
    pairs: ArrayLike | None = None,
    error: str | Sequence[str] = "auto",
    data: Data = None,
    calibrated: bool = True,
    space: SpaceName = "tangent",
    n_permutations: Permutations = 999,
    random_state: RandomState = None,
    n_jobs: int | None = None,
    progress: bool = False,
) -> Symmetry:
    """Split shape into its symmetric part, directional asymmetry and fluctuating asymmetry.

    Give ``sides`` for separate structures, such as two wings (matching symmetry), or ``pairs`` for
    one structure with two halves, such as a skull (object symmetry).

    Parameters
    ----------
    metric
        Any metric. If the two sides are mirror images, it needs ``reflection=True``. With
        ``sides``, it may be None if ``X`` is already superimposed.
    X
        The shapes. Several of one individual and side are replicate measurements.
    individuals
        The column that names each shape's individual, or one value per shape. With ``pairs``,
        each shape is by default an individual of its own. A column such as "specimen" whose values
        repeat then stops the call.
    sides
        The same for its side, which takes two values.
    pairs
        Rows of two landmarks that mirror each other, as indices from 0 or as names. All other
        landmarks lie on the midline.
    error
        The columns of nested levels of measurement error, coarsest first, such as the photograph
        of shapes that were digitised twice from each. Each level is tested against the next. "auto"
        takes the columns that divide a side's measurements into sets, except for the plain tests.
    data
        A table with further columns, as in ``linear_model``.
    calibrated
        Let measurement error differ between individuals and sides. With ``pairs``, also allow for
        sliding, and for the symmetric part's having other dimensions than the asymmetric one.
        False gives the plain tests. Sums of squares and F are the same.
    space
        "tangent" or, for a metric that has no tangent spaces, "embedding".
    n_permutations, random_state, n_jobs, progress
        As in ``linear_model``.

    Examples
    --------
    >>> from shapemetric import ProcrustesMetric
    >>> leaning = [[0.3, 2], [0, -1], [-1, 0], [1, 0]]
    >>> kites = leaning + 0.05 * np.random.default_rng(0).normal(size=(20, 4, 2))
    >>> result = symmetry(ProcrustesMetric(), kites, pairs=[[2, 3]], random_state=0)
    >>> float(result.table.loc["side", "p"])
    0.001
    """
    if (sides is None) == (pairs is None):
        raise ValueError("pass either sides, for matching symmetry, or pairs, for object symmetry")
    shuffles = shuffles_from(n_permutations, random_state)
    calibrated = is_calibrated(calibrated, n_permutations)
    sample = Sample.of(metric, X, n_jobs, progress)
    table = gather(sample, data)
    names, owners = _individuals_of(table, individuals, pairs is not None, calibrated)
    # The results list the individuals as the shapes first name them, as a user's table would.
    order, places = in_order_of_appearance(np.arange(len(names)), owners)
    identity, levels = shared_columns(table, places), _named_levels(table, error)
    if sides is not None:
        side_names, side_codes = levels_of(table, sides, "side")
        _check_sides(names, owners, side_names, side_codes)
        cells, found = cross_codes([owners, side_codes]), sample.space(space)
        layout = _Layout(found.vectors, owners, side_codes, [], _core.covariation.Superimposition())
    else:
        side_names, side_codes = np.array(["original", "mirrored"]), np.repeat([0, 1], len(owners))
        both, paired = _with_mirror_images(sample, pairs)
        cells, found = owners, both.space(space)
        done = _superimposition(found, sliders_of(sample), calibrated)
        layout = _Layout(found.vectors, owners, side_codes, paired, done)

    if is_auto(error) and calibrated:
        levels = _find_levels(table, cells, layout, n_jobs)
    with execution(n_jobs, progress, "shuffles") as run:
        parts = layout.analyse(levels, calibrated, shuffles, run)
    names, differences, mean = names[order], parts.asymmetric[order], found.vectors.mean(axis=0)
    distances = {
        "total": np.linalg.norm(differences, axis=1),
        "fluctuating": np.linalg.norm(differences - differences.mean(axis=0), axis=1),
    }

    def shapes(vectors: FloatArray, names: Any, **more: Any) -> Any:
        return None if found.name == "embedding" else found.shapes(vectors, names, **more)

    return Symmetry(
        _table_of(parts, [level.name for level in levels]).assign(calibrated=calibrated),
        pd.DataFrame(distances, index=pd.Index(names, name="individual")),
        shapes(parts.symmetric[order], names, **identity),
        shapes(mean + differences, names, **identity),
        shapes(parts.side_means, side_names),
        found.name,
    )


@dataclass(frozen=True)
class _Layout:
    """The vectors and whose they are. With ``pairs``, their second half are the mirror images."""

    vectors: FloatArray
    #: One per shape.
    owners: IntArray
    #: One per vector.
    sides: IntArray
    pairs: list[list[int]]
    superimposition: "_core.covariation.Superimposition"

    def analyse(
        self,
        levels: list[Units],
        calibrated: bool,
        shuffles: _core.statistics.Shuffles,
        run: _core.Execution,
    ) -> "_core.covariation.Symmetry":
        copies = 2 if self.pairs else 1
        errors = [level.codes.tolist() * copies for level in levels]
        design = self.owners.tolist() * copies, self.sides.tolist(), bool(self.pairs)
        options = _core.covariation.SymmetryOptions(
            errors, calibrated, self.pairs, self.superimposition
        )
        return _core.covariation.analyse_symmetry(self.vectors, *design, shuffles, options, run)


def _individuals_of(
    table: pd.DataFrame, individuals: Column | None, has_pairs: bool, calibrated: bool
) -> tuple[Any, IntArray]:
    if individuals is not None:
        return levels_of(table, individuals, "individual")
    if not has_pairs:
        raise ValueError("pass individuals, to say which shapes are two sides of one")
    for column in repeating_columns(table):
        if calibrated and names_subjects(column.name):
            raise ValueError(
                f"some shapes share their '{column.name}'. If they are repeated measurements, pass "
                "that column as individuals (--individuals), and otherwise the column 'name'"
            )
    return table.index.to_numpy(), np.arange(len(table))


def _named_levels(table: pd.DataFrame, error: str | Sequence[str]) -> list[Units]:
    names = [] if is_auto(error) else [error] if isinstance(error, str) else list(error)
    if not all(isinstance(name, str) for name in names):
        raise ValueError("error takes the names of columns, of the metadata or of data")
    return [Units(name, levels_of(table, name, "level of error")[1]) for name in names]


def _find_levels(
    table: pd.DataFrame, cells: IntArray, layout: _Layout, n_jobs: int | None
) -> list[Units]:
    """The columns that divide the ``cells``, each one side of one individual, into sets of repeats.

    Photographs 1 and 2 divide them just as digitisings 1 and 2 do. The sets that differ most are
    the coarser level. Taking a column that does not matter costs power, but keeps the test valid.
    """
    levels: list[Units] = []

    def divides(column: Units) -> bool:
        sets = cross_codes([cells, column.codes])
        least = 0 if role_of(column.name, table) == "replicate" else 0.5  # A remark divides few.
        return count_of(sets) < len(sets) and bool(np.mean(parts_of_each(cells, sets) > 1) > least)

    def mean_square(column: Units) -> float:
        with execution(n_jobs) as run:
            parts = layout.analyse([*levels, column], False, shuffles_from(1, 0), run)
        return float(parts.ss[-2] / parts.df[-2])

    candidates = list(repeating_columns(table))
    while candidates := [column for column in candidates if divides(column)]:
        levels.append(level := max(candidates, key=mean_square))
        cells = cross_codes([cells, level.codes])
        if role_of(level.name, table) != "replicate":
            notify(
                f"'{level.name}' divides the repeated measurements into sets, so it is taken as a "
                "level of error. Name others with error= (--error-level), or none with error=()"
            )
    return levels


def _superimposition(
    space: Space, sliders: Sliders | None, calibrated: bool
) -> "_core.covariation.Superimposition":
    """What the calibrated tests must allow for in the space of shapes and their mirror images."""
    kind = kind_number("landmarks")
    if space.base is not None and space.base.size == space.vectors.shape[1]:
        return _core.covariation.Superimposition(space.base, kind, sliders)
    if calibrated:
        plain = Sample.of(ProcrustesMetric(), space.sample, space.sample.n_jobs, False).space()
        shapes, base = plain.vectors[: len(plain.vectors) // 2], np.asarray(plain.base)
        done = _core.covariation.Superimposition(base, kind, sliders)
        with execution(space.sample.n_jobs) as run:
            if base.shape[1] > 2 or _core.covariation.has_sliders(shapes, done, run):
                raise ValueError(
                    "with pairs, the tests must allow for sliding and for a midline in 3D, which "
                    "takes the tangent space of ProcrustesMetric. Use that, or pass "
                    "calibrated=False (--plain)"
                )
    return _core.covariation.Superimposition()


def _table_of(parts: "_core.covariation.Symmetry", error_levels: list[str]) -> pd.DataFrame:
    count = len(parts.tests) + 1
    rows = ["individual", "side", "individual:side", *error_levels, RESIDUALS][:count]
    total = int(parts.df.sum()), parts.ss.sum()
    table = anova_table(rows, list(parts.df[:count]), list(parts.ss[:count]), total, parts.tests)
    return table.assign(error=pd.Series([rows[2], *rows[2:]], index=rows[:-1]))


def _check_sides(names: Any, owners: IntArray, side_names: Any, sides: IntArray) -> None:
    if len(side_names) != 2:
        raise ValueError(f"there must be two sides, not {listing(list(side_names))}")
    both = np.intersect1d(owners[sides == 0], owners[sides == 1])
    if lacking := list(np.delete(names, both)):
        raise ValueError(f"only one side was measured of {listing(lacking)}: leave them out")


def _with_mirror_images(sample: Sample, pairs: Any) -> tuple[Sample, list[list[int]]]:
    """The shapes followed by their relabelled mirror images, and the pairs as indices."""
    metric, shapes = sample.metric, sample.shapes
    if metric is None or shapes is None or metric.kind not in (None, "landmarks"):
        raise ValueError("pairs needs landmarks and their metric, such as ProcrustesMetric()")
    points = shapes.to_array()
    rows = landmark_indices(pairs, shapes.point_names, points.shape[1], "pairs", 2)
    mirrored = _core.covariation.mirror_images(
        ProcrustesMetric()._pack(points), rows.tolist()
    ).block()
    if (gap := ProcrustesMetric().distance(points[0], mirrored[0])) > _FAR_FROM_SYMMETRIC:
        doubt = (
            f"{sample.describe(0)} is {gap:.2f} from its own mirror image. Check that pairs counts "
            "from 0 (--pairs from 1), and names every landmark off the midline"
        )
        # If the image still has the other hand, the pairs have not exchanged its sides.
        if ProcrustesMetric(reflection=True).distance(points[0], mirrored[0]) < 0.9 * gap:
            raise ValueError(doubt)
        notify(doubt)
    both = Shapes.concat([shapes, shapes.with_points(mirrored)])
    return Sample.of(metric, both, sample.n_jobs, sample.progress), rows.tolist()
