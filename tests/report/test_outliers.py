import numpy as np

from shapemetric.report.outliers import find_outliers


def flagged(*groups):
    return [(o.group, o.member) for o in find_outliers([np.asarray(g, float) for g in groups])]


def test_large_groups_are_judged_by_their_own_spread():
    tight, loose = np.linspace(1, 2, 30), np.linspace(10, 20, 30)
    assert flagged([*tight, 5], [30, *loose]) == [(0, 30), (1, 0)]


def test_small_groups_borrow_the_spread_and_pairs_are_not_judged():
    assert flagged(np.linspace(1, 2, 30), [1, 1, 9], [50, 50]) == [(1, 2)]


def test_rounding_is_not_an_outlier():
    assert flagged([0] * 20 + [1e-9]) == []
