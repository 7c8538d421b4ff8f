"""Collections whose shapes were measured in different units.

Lengths are converted where they can be. Pixels and unnamed units beside millimetres cannot be, so
such shapes keep their own units in a column. Their forms still compare, but their sizes do not.
"""

from typing import TypeVar

import numpy as np

from shapemetric.shapes.contents import Contents
from shapemetric.shapes.gaps import as_cells
from shapemetric.support.length_units import length_ratio, unit_name
from shapemetric.support.notices import notify
from shapemetric.support.wording import listing

_Shapes = TypeVar("_Shapes", bound=Contents)

#: The column of each shape's unit, where the collection has no single one.
UNIT = "length_unit"
_PIXELS_INSTEAD = "read the files with scale=False (--scale none) if their pixels are of one size"


def _units(shapes: Contents) -> list[str | None]:
    column = shapes.metadata.get(UNIT)
    is_text = column is not None and column.dtype.kind in "OUT"
    return [*map(unit_name, as_cells(shapes.metadata[UNIT]))] if is_text else []


def in_one_unit(shapes: _Shapes) -> _Shapes:
    """The shapes with all lengths of the column ``UNIT`` converted to the first of them."""
    units = _units(shapes)
    lengths = [unit for unit in dict.fromkeys(units) if length_ratio(unit, "m")]
    if len(lengths) < 2:
        return shapes
    target, *others = lengths
    notify(f"the shapes in {listing(others)} were converted to '{target}'")
    factors = np.array([length_ratio(unit, target) or 1.0 for unit in units])
    units = [target if unit in others else unit for unit in units]
    sources, metadata = dict(shapes.sources), shapes.metadata | {UNIT: np.array(units, object)}
    for side in ("pixel_width", "pixel_height") if "position_x" in sources else ():
        sides = sources.get(side, np.nan)
        is_one = np.isnan(sides) & ~np.isnan(sources["position_x"])
        sources[side] = np.where(is_one, 1, sides) * factors
    if is_uniform := set(units) == {target}:
        del metadata[UNIT]
    return shapes.with_points(
        [np.asarray(member) * factor for member, factor in zip(shapes, factors, strict=True)],
        rings=[[ring * f for ring in own] for own, f in zip(shapes.rings, factors, strict=True)],
        sources=sources,
        metadata=metadata,
        unit=target if is_uniform else None,
    )


def with_named_unit(shapes: _Shapes) -> _Shapes:
    """The shapes in the one unit that some of them name, if the others name none."""
    if len(named := set(filter(None, _units(shapes)))) != 1:
        return shapes
    metadata = {name: column for name, column in shapes.metadata.items() if name != UNIT}
    return shapes.with_points(shapes, metadata=metadata, unit=named.pop())


def size_conflict(shapes: Contents | None) -> str | None:
    """Why the shapes' sizes do not compare and what to do about it, or None if they do."""
    if shapes is None:
        return None
    units = set(_units(shapes))
    if len(named := sorted(filter(None, units))) > 1:
        cause = f"they are in different units ({listing(named)})"
        return f"{cause}; give every file a scale, or {_PIXELS_INSTEAD}"
    if named and None in units and not shapes.unit:
        return (
            f"only some name their unit ({listing(named)}); if all are in it, read the files with "
            f"scale=False (--scale none), or give Shapes(shapes, unit='{named[0]}')"
        )
    asked = shapes.reading.get("scale")
    is_replaced = not isinstance(asked, bool | None)  # by one factor for all
    if is_replaced or not {"scale", "scale_applied"} <= shapes.metadata.keys():
        return None
    applied = {cell is True for cell in as_cells(shapes.metadata["scale_applied"])}
    scales = set(as_cells(shapes.metadata["scale"]))
    if len(applied) > 1 or (applied == {False} and len(scales) > 1 and asked is None):
        return f"only some specimens have a SCALE; add the others', or {_PIXELS_INSTEAD}"
    return None


def refuse_size_conflict(shapes: Contents | None) -> None:
    if conflict := size_conflict(shapes):
        raise ValueError(f"the shapes' sizes do not compare, since {conflict}")
