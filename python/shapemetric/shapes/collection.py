"""A collection of shapes with their names, labels, metadata and origin."""

from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import DTypeLike, NDArray

from shapemetric.migrations import upgrade_state
from shapemetric.shapes.columns import Columns, end_to_end
from shapemetric.shapes.contents import Contents
from shapemetric.shapes.point_names import match_names
from shapemetric.shapes.unit_mixes import UNIT, in_one_unit
from shapemetric.shapes.y_axes import with_one_y_axis
from shapemetric.support.arrays import Collection, FloatArray, describe
from shapemetric.support.notices import notify
from shapemetric.support.wording import listing

if TYPE_CHECKING:
    import pandas as pd


class Shapes(Contents):
    """Shapes that keep their names, labels, metadata and origin when indexed.

    Parameters
    ----------
    shapes : array (n, points, dim) or sequence of arrays
        Point counts may differ. A curve set is an array (curves, points, dim). Given ``Shapes``,
        every argument that is left out is taken from them.
    names : sequence of str, optional
        One per shape; they need not be unique. By default "0", "1", ...
    labels : sequence, optional
        The class of each shape.
    metadata : mapping, optional
        Column name to one value per shape. Each column becomes a NumPy array.
    kind : {"landmarks", "outlines", "curves", "curve_sets"}, optional
        Outlines are closed and curves are open. None where it is not known.
    point_names : sequence of str, optional
        One per landmark. Where two collections both have them, landmarks are matched by name.
    links : array (links, 2), optional
        Pairs of landmarks to join in pictures, as indices from 0 or as names.
    unit : str, optional
        The coordinates' unit, such as "mm" or "px".
    sources : mapping, optional
        Where each shape came from, as columns like those of ``metadata``: "source" (the file with
        its folders), "object" (its number there), and "position_x" and "position_y".
    reading : mapping, optional
        The options of ``read`` that gave these points. An index or a model stores them.
    rings : sequence of sequences of arrays (points, 2), optional
        For each shape, its holes and further parts; ``shapes[i]`` is the outer outline of its
        largest part. A hole winds against that outline, and a part or an island winds with it.

    Examples
    --------
    >>> triangles = [[[0, 0], [1, 0], [0, height]] for height in (1, 2, 3)]
    >>> shapes = Shapes(triangles, names=["a", "b", "c"], labels=["low", "low", "tall"])
    >>> shapes[0].shape
    (3, 2)
    >>> shapes[shapes.labels == "low"].names
    ['a', 'b']
    """

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(upgrade_state(self, state))

    def _derived_class(self) -> Any:
        return Shapes  # A subclass's further attributes describe the whole, and not a part.

    def matched_to(
        self,
        point_names: Sequence[str] | None,
        these: str = "the shapes",
        those: str = "the others",
    ) -> "Shapes":
        """These shapes with their landmarks in the order of ``point_names``.

        Without names on either side they are returned as they are. Names that do not match raise
        a ``ValueError``, in which ``these`` and ``those`` stand for the two sides.
        """
        if point_names is None or self.point_names in (None, list(point_names)):
            return self
        order = match_names(self.point_names or [], point_names, these, those)
        for index, member in enumerate(self):
            if len(member) != len(order):
                shape = describe(index, self.names[index])
                raise ValueError(f"{shape} has {len(member)} landmarks, but {len(order)} names")
        links = None if self.links is None else np.argsort(order)[self.links]
        members = (member[order] for member in self)
        return self.with_points(members, point_names=point_names, links=links)

    @staticmethod
    def concat(collections: Iterable[Collection]) -> "Shapes":
        """The ``collections`` as one, with named landmarks in the order of the first.

        A column that some collections lack has gaps there. Collections of different kinds
        or dimensions, and landmarks whose names differ, are refused. Lengths are converted to the
        first one's unit. Where they cannot be, as from pixels, the column length_unit says which.
        Where y is known to run down in some files and up in others, it is turned up.

        Examples
        --------
        >>> a = Shapes([[[0, 0], [1, 0], [0, 2]]], point_names=["eye", "jaw", "fin"])
        >>> b = Shapes([[[0, 3], [0, 0], [1, 0]]], point_names=["fin", "eye", "jaw"])
        >>> Shapes.concat([a, b])[1].tolist()
        [[0.0, 0.0], [1.0, 0.0], [0.0, 3.0]]
        """
        if isinstance(collections, Shapes):
            raise ValueError("concat takes a list of collections, such as [a, b]")
        parts = [part if isinstance(part, Shapes) else Shapes(part) for part in collections]
        parts = [part for part in parts if len(part)]
        model = next((part for part in parts if part.kind), None)
        for part in parts:
            check_joinable(model or parts[0], part)
        point_names = next((part.point_names for part in parts if part.point_names), None)
        parts = [
            part.matched_to(point_names, f"the shapes from '{part.names[0]}' on", "those before")
            for part in parts
        ]
        if point_names and (bare := [part.names[0] for part in parts if not part.point_names]):
            message = f"the landmarks of the shapes from {listing(bare)} on have no names"
            notify(f"{message}, so they are matched by their order")

        counts = [len(part) for part in parts]
        labels = [{} if part.labels is None else {"label": part.labels} for part in parts]
        units = {part.unit for part in parts}
        joined = Shapes(
            [member for part in parts for member in part],
            names=[name for part in parts for name in part.names],
            labels=end_to_end(labels, counts).get("label"),
            metadata=end_to_end(_with_units(parts), counts),
            sources=end_to_end([part.sources for part in parts], counts),
            kind=model.kind if model else None,
            point_names=point_names,
            links=next((part.links for part in parts if part.links is not None), None),
            unit=units.pop() if len(units) == 1 else None,
            reading=_common_reading(parts),
            rings=[own for part in parts for own in part.rings],
        )
        return with_one_y_axis(joined if joined.unit else in_one_unit(joined))

    def __repr__(self) -> str:
        parts = [f"{len(self)} {'shape' if len(self) == 1 else 'shapes'}"]
        if self._members:
            counts = sorted({member.shape[-2] for member in self})
            span = f"{counts[0]}" if len(counts) == 1 else f"{counts[0]} to {counts[-1]}"
            parts.append(f"{span} points in {self._members[0].shape[-1]}D")
        if self.kind:
            parts.append(self.kind)
        if ringed := sum(map(bool, self.rings)):
            parts.append(f"{ringed} with holes or parts")
        if self.labels is not None:
            parts.append(f"{len(set(self.labels.tolist()))} classes")
        return f"<Shapes: {', '.join(parts)}>"

    def __array__(self, dtype: DTypeLike | None = None, copy: bool | None = None) -> NDArray[Any]:
        if copy is False:
            raise ValueError("Shapes cannot become an array without a copy")
        if not self._size and dtype is not None and np.dtype(dtype) == object:
            return np.fromiter(self._members, dtype=object, count=len(self))
        return np.asarray(self.to_array(), dtype=dtype)

    def to_dataframe(self, layout: str = "wide") -> "pd.DataFrame":
        """A table with the columns name, label, the metadata and the coordinates.

        ``layout="wide"`` has a row per shape (x1, y1, x2, ...) and ``"long"`` a row per point
        (point, x, y).
        """
        from shapemetric.io.tables.exporting import to_frame

        return to_frame(self, layout)

    @staticmethod
    def from_dataframe(frame: "pd.DataFrame", **options: Any) -> "Shapes":
        """The shapes in ``frame``, a wide or long table.

        The options are those of ``read`` for tables, with ``dim``, ``missing`` and ``labels``.
        """
        from shapemetric.io.labelling import add_labels
        from shapemetric.io.options import Options
        from shapemetric.io.tables.frames import parse_frame

        shapes, chosen = in_one_unit(Shapes(**parse_frame(frame, **options))), Options(**options)
        return add_labels(shapes.drop_incomplete() if chosen.drop_incomplete else shapes, chosen)

    @staticmethod
    def from_geometries(geometries: Any, **options: Any) -> "Shapes":
        """Shapes from ``geometries``: anything with ``__geo_interface__``, or a list of such.

        Polygons keep their holes and parts, and y stays up. A GeoDataFrame gives its columns, and
        names from a column "name" or else its index. If its CRS is in degrees or Mercator's, each
        shape is laid flat in metres. Without a CRS the plane is assumed, unless
        ``geographic=True``. The other options are ``rings`` and those of ``read`` for labels.

        Examples
        --------
        >>> from shapely import box
        >>> Shapes.from_geometries([box(0, 0, 3, 3) - box(1, 1, 2, 2)])
        <Shapes: 1 shape, 4 points in 2D, outlines, 1 with holes or parts>
        """
        from shapemetric.io.geo_interface import parse_geometries
        from shapemetric.io.labelling import add_labels
        from shapemetric.io.options import Options

        return add_labels(Shapes(**parse_geometries(geometries, **options)), Options(**options))


class ShapeArray(np.ndarray[Any, np.dtype[np.float64]]):
    """An array (n, points, dim) that also has the attributes of ``shapes``, such as ``names``.

    Its slices and results are plain arrays, since their rows may be other shapes.
    """

    shapes: Shapes | None = None

    @staticmethod
    def of(points: FloatArray, like: Shapes, **changes: Any) -> "ShapeArray":
        array = points.view(ShapeArray)
        array.shapes = like.with_points(points, **changes)
        return array

    def __getattr__(self, name: str) -> Any:
        if self.shapes is None or name not in vars(self.shapes):
            raise AttributeError(f"the array has no attribute {name!r}")
        return getattr(self.shapes, name)

    def __getitem__(self, key: Any) -> Any:
        return np.asarray(self)[key]

    def __array_wrap__(self, array: Any, context: Any = None, return_scalar: bool = False) -> Any:
        return array[()] if return_scalar else np.asarray(array)

    def __reduce_ex__(self, protocol: Any) -> Any:
        if self.shapes is None:
            return np.asarray(self).__reduce_ex__(protocol)
        return ShapeArray.of, (np.asarray(self), self.shapes)


def as_block(shapes: Shapes) -> Collection:
    """The shapes as one array with their names, if they make one. A metric takes that faster."""
    if len(shapes.shape) == 1 or any(shapes.rings):
        return shapes
    block = shapes.to_array().view(ShapeArray)
    block.shapes = shapes
    return block


def identity_of(shapes: object) -> Shapes | None:
    """The ``Shapes`` that say who the members of a collection are, if it has any."""
    if isinstance(shapes, ShapeArray):
        return shapes.shapes
    return shapes if isinstance(shapes, Shapes) else None


def check_joinable(a: Shapes, b: Shapes) -> None:
    """Refuse two collections that cannot be one: those of different dimensions or kinds."""
    if a[0].shape[-1] != b[0].shape[-1]:
        raise ValueError(f"cannot join shapes in {a[0].shape[-1]}D and in {b[0].shape[-1]}D")
    if a[0].ndim != b[0].ndim:
        raise ValueError("cannot join curve sets and other shapes in one collection")
    if a.kind and b.kind and a.kind != b.kind:
        raise ValueError(f"cannot join {' and '.join(sorted([a.kind, b.kind]))} in one collection")


def _with_units(parts: Sequence[Shapes]) -> list[Columns]:
    """Each part's metadata, with a column of its unit if the parts' units differ."""
    is_mixed = len({part.unit for part in parts}) > 1
    return [
        part.metadata | ({UNIT: np.full(len(part), part.unit)} if is_mixed and part.unit else {})
        for part in parts
    ]


def _common_reading(parts: Sequence[Shapes]) -> dict[str, Any]:
    readings = [part.reading for part in parts if part.reading]
    first = readings[0] if readings else {}
    return {key: one for key, one in first.items() if all(r.get(key) == one for r in readings)}
