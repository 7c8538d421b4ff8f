"""The four-landmark phantom of Fan, Houle and Mio."""

import numpy as np

from shapemetric._core import check_memory
from shapemetric.shapes import Shapes
from shapemetric.support.arrays import as_integer

_SQUARE = np.array([[0.0, 0.0], [1.0, 0.0], [1.0, 1.0], [0.0, 1.0]])
_SPREAD = np.array([[0.0], [0.3], [0.05], [0.05]])
_RISE = 0.48


def make_phantom(
    n_per_class: int = 15, *, random_state: int | np.random.Generator | None = None
) -> Shapes:
    """Noisy unit squares in two classes, "low" and "high", that differ in their top two corners.

    The first landmark is fixed. The second has a large spread and says nothing about the class.
    The third and fourth have a small spread, and lie 0.48 higher in class "high". The paper gives
    no coordinates; these reproduce its accuracy for the plain Procrustes distance.

    Parameters
    ----------
    n_per_class
        How many shapes each class has.
    random_state
        The same number gives the same shapes.

    Examples
    --------
    >>> phantom = make_phantom(10, random_state=0)
    >>> len(phantom), phantom[0].shape, phantom.names[10]
    (20, (4, 2), 'high-0')
    """
    count = as_integer(n_per_class, "n_per_class", 1)
    check_memory(1000.0 * count, f"a phantom of {count} shapes per class")
    noise = np.random.default_rng(random_state).normal(size=(2 * count, 4, 2))
    shapes = _SQUARE + _SPREAD * noise
    shapes[count:, 2:, 1] += _RISE
    return Shapes(
        shapes,
        names=[f"{label}-{i}" for label in ("low", "high") for i in range(count)],
        labels=["low"] * count + ["high"] * count,
        kind="landmarks",
    )
