import numpy as np
import pytest

from shapemetric import Shapes, find_outliers
from shapemetric.statistics.outliers import outlier_limits
from tests.families import FAMILIES


def flagged(*groups):
    distances = np.concatenate(groups, dtype=float)
    codes = np.repeat(np.arange(len(groups)), [len(group) for group in groups])
    return np.flatnonzero(distances > outlier_limits(distances, codes)).tolist()


def test_large_groups_are_judged_by_their_own_spread():
    tight, loose = np.linspace(1, 2, 30), np.linspace(10, 20, 30)
    assert flagged([*tight, 5], [30, *loose]) == [30, 31]


def test_small_groups_borrow_the_spread_and_pairs_are_not_judged():
    assert flagged(np.linspace(1, 2, 30), [1, 1, 9], [50, 50]) == [32]


def test_rounding_is_not_an_outlier():
    assert flagged([0] * 20 + [1e-9]) == []


@pytest.mark.parametrize("name", FAMILIES)
def test_a_shape_with_the_wrong_label_stands_out(name):
    points, labels = FAMILIES[name].sample(30)
    labels[4] = 1
    table = find_outliers(FAMILIES[name].metric, Shapes(points, labels=labels))
    assert table.outlier[4]
    assert (table.distance / table.limit).idxmax() == 4
    assert table.group.tolist() == labels.tolist()
