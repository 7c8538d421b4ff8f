"""Arguments that name landmarks: sliders and pairs."""

import numpy as np
from numpy.typing import ArrayLike

from shapemetric.shapes import Shapes
from shapemetric.support.arrays import IntArray, as_numbers
from shapemetric.support.wording import listing, simplified


def landmark_indices(given: ArrayLike, shapes: Shapes, what: str, width: int = 1) -> IntArray:
    """(rows, width), from indices that count from 0, or from the landmarks' names."""
    cells = np.array(list(given) if isinstance(given, range) else given, dtype=object)
    if cells.size and width > 1 and cells.shape[-1:] != (width,):
        raise ValueError(f"{what} must have {width} landmarks in each row, not {cells.shape}")
    flat, count = cells.ravel().tolist(), shapes.usual_size()[-2]
    if any(isinstance(cell, bool) for cell in flat):
        raise ValueError(f"{what} must hold landmarks' indices, not True and False")
    if any(isinstance(cell, str) for cell in flat):
        names = shapes.point_names or []
        spell = simplified if len(set(map(simplified, names))) == len(names) else str
        places = {spell(name): place for place, name in enumerate(names)}
        if unknown := [cell for cell in flat if spell(str(cell)) not in places]:
            known = (
                f"the landmarks are {listing(names)}" if names else "the landmarks have no names"
            )
            raise ValueError(f"{what} names {listing(unknown)}, but {known}")
        flat = [places[spell(str(cell))] for cell in flat]
    numbers = as_numbers(flat, what)
    for bad in numbers[~((numbers >= 0) & (numbers < count) & (numbers == numbers.round()))]:
        hint = " (R counts from 1: subtract 1)" if bad == count else ""
        raise ValueError(f"{what} names landmark {bad:g}, but they run from 0 to {count - 1}{hint}")
    return numbers.astype(np.int64).reshape(-1, width)
