"""Where pickles of version 0.1 look for these names."""

from shapemetric.statistics.permutation import PermutationTest, permutation_test

__all__ = ["PermutationTest", "permutation_test"]
