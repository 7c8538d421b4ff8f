"""Every ``random_state`` argument goes through here."""

from typing import TypeAlias

import numpy as np

from shapemetric.support.arrays import as_integer

RandomState: TypeAlias = int | np.random.RandomState | np.random.Generator | None


def as_seed(random_state: object) -> int:
    """An integer is the core's seed itself, so that C++ gives the same results."""
    if isinstance(random_state, np.random.Generator):
        return int(random_state.integers(2**31))
    if isinstance(random_state, np.random.RandomState):
        return int(random_state.randint(2**31 - 1))
    if random_state is None:
        return int(np.random.randint(2**31 - 1))  # noqa: NPY002 - np.random.seed decides, as in scikit-learn
    return as_integer(random_state, "random_state", 0, 2**63 - 1)
