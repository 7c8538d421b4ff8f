"""Refusing shapes that lack landmarks, in words that name the flags which deal with them."""

import numpy as np

from shapemetric.shapes import Shapes
from shapemetric.support.arrays import describe


def refuse_incomplete(shapes: Shapes) -> None:
    gapped = [i for i, shape in enumerate(shapes) if np.isnan(shape).any()]
    if gapped:
        first, *others = gapped
        who = describe(first, shapes.names[first]) + (f" and {len(others)} more" if others else "")
        raise ValueError(
            f"landmarks are missing from {who}: pass --estimate-missing to estimate them, "
            "or --drop-incomplete to leave those shapes out"
        )
    if len(shapes.shape) == 1:
        usual = shapes.usual_size()
        odd = next(i for i, shape in enumerate(shapes) if shape.shape != usual)
        raise ValueError(
            f"{describe(odd, shapes.names[odd])} has {shapes[odd].shape} coordinates where most "
            f"have {usual}: pass --drop-incomplete to leave such shapes out"
        )
