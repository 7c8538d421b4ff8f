"""A collection of shapes with their names, labels, metadata and origin."""

import warnings
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from typing import TYPE_CHECKING, Any, ClassVar, overload

import numpy as np
from numpy.typing import ArrayLike, DTypeLike, NDArray

from shapemetric.shapes.columns import Columns, as_column, as_columns, joined, joined_columns
from shapemetric.shapes.point_names import match_names
from shapemetric.support.arrays import Collection, FloatArray, IntArray, as_numbers, describe
from shapemetric.support.wording import listing

if TYPE_CHECKING:
    import pandas as pd

KINDS = ("landmarks", "outlines", "curves", "curve_sets")


class Shapes:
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

    Examples
    --------
    >>> triangles = [[[0, 0], [1, 0], [0, height]] for height in (1, 2, 3)]
    >>> shapes = Shapes(triangles, names=["a", "b", "c"], labels=["low", "low", "tall"])
    >>> shapes[0].shape
    (3, 2)
    >>> shapes[shapes.labels == "low"].names
    ['a', 'b']
    """

    # The table formats lie above this module. The package's root supplies them.
    _write_frame: ClassVar[Callable[..., "pd.DataFrame"]]
    _read_frame: ClassVar[Callable[..., "Shapes"]]

    def __init__(
        self,
        shapes: Collection,
        *,
        names: Iterable[object] | None = None,
        labels: Iterable[Any] | None = None,
        metadata: Mapping[str, Iterable[Any]] | None = None,
        kind: str | None = None,
        point_names: Iterable[object] | None = None,
        links: ArrayLike | None = None,
        unit: str | None = None,
        sources: Mapping[str, Iterable[Any]] | None = None,
        reading: Mapping[str, Any] | None = None,
    ) -> None:
        if (like := identity_of(shapes)) is not None:
            names = like.names if names is None else names
            labels = like.labels if labels is None else labels
            metadata = like.metadata if metadata is None else metadata
            point_names = like.point_names if point_names is None else point_names
            links = like.links if links is None else links
            sources = like.sources if sources is None else sources
            reading = like.reading if reading is None else reading
            kind, unit = kind or like.kind, unit or like.unit
        if kind is not None and kind not in KINDS:
            raise ValueError(f"kind must be one of {', '.join(KINDS)} or None, not {kind!r}")
        members = list(shapes)
        count = len(members)
        given = None if names is None else [str(n) for n in as_column(names, "names", count)]
        self._members = [
            _member(member, describe(i, given[i] if given else ""))
            for i, member in enumerate(members)
        ]
        sizes = {member.shape for member in self._members}
        self._size: tuple[int, ...] = sizes.pop() if len(sizes) == 1 else ()
        self.names: list[str] = [str(i) for i in range(count)] if given is None else given
        self.labels: NDArray[Any] | None = (
            None if labels is None else as_column(labels, "labels", count)
        )
        self.metadata: Columns = as_columns(metadata, "metadata", count)
        self.sources: Columns = as_columns(sources, "sources", count)
        self.kind: str | None = kind
        self.point_names: list[str] | None = self._checked_point_names(point_names)
        self.links: IntArray | None = self._checked_links(links)
        self.unit: str | None = unit
        self.reading: dict[str, Any] = dict(reading or {})

    def _checked_point_names(self, given: Iterable[object] | None) -> list[str] | None:
        if given is None:
            return None
        if isinstance(given, str) or not isinstance(given, Iterable):
            raise ValueError(f"point_names must hold one name per landmark, not {given!r}")
        names = [str(name) for name in given]
        if self._size and self._size[0] != len(names):
            raise ValueError(f"point_names has {len(names)} names for {self._size[0]} landmarks")
        return names

    def _checked_links(self, given: ArrayLike | None) -> IntArray | None:
        if given is None:
            return None
        pairs, names = np.asarray(given), self.point_names or []
        if pairs.dtype.kind == "U":
            if unknown := [name for name in pairs.ravel().tolist() if name not in names]:
                raise ValueError(f"links name {listing(unknown)}, which point_names does not hold")
            pairs = np.reshape([names.index(name) for name in pairs.ravel()], pairs.shape)
        pairs = as_numbers(pairs, "links")
        count = len(names) or max(map(len, self._members), default=np.inf)
        whole = (pairs >= 0) & (pairs < count) & (pairs == pairs.round())
        if pairs.size and (pairs.shape[1:] != (2,) or not whole.all()):
            raise ValueError(f"links must be pairs of landmark indices from 0 to {count - 1}")
        return pairs.reshape(-1, 2).astype(np.int64)

    def __setstate__(self, state: dict[str, Any]) -> None:
        # Pickles of version 0.1 lack these, and their masks were read without smoothing.
        absent: dict[str, Any] = {"point_names": None, "links": None, "unit": None, "sources": {}}
        self.__dict__.update(absent | {"reading": {"smooth": 0}} | state)

    @property
    def columns(self) -> Columns:
        """Every value that goes with a shape: its name and label, the sources and the metadata."""
        labels = {} if self.labels is None else {"label": self.labels}
        names = np.array(self.names, dtype=object)
        return {"name": names, **labels, **self.sources, **self.metadata}

    @property
    def shape(self) -> tuple[int, ...]:
        """(n, points, dim), or (n,) if the point counts differ."""
        return (len(self), *self._size)

    def __len__(self) -> int:
        return len(self._members)

    def __iter__(self) -> Iterator[FloatArray]:
        return iter(self._members)

    @overload
    def __getitem__(self, key: int | np.integer[Any]) -> FloatArray: ...
    @overload
    def __getitem__(self, key: slice | Sequence[int] | NDArray[Any]) -> "Shapes": ...
    def __getitem__(self, key: Any) -> "FloatArray | Shapes":
        if isinstance(key, tuple):  # scikit-learn's splitters ask for shapes[rows, ...]
            if len(key) != 2 or key[1] is not Ellipsis:
                raise IndexError("Shapes takes one index; use to_array() to index the points")
            key = key[0]
        if isinstance(key, int | np.integer):
            return self._members[key]
        rows = np.arange(len(self))[key]
        if rows.ndim == 0:
            return self._members[int(rows)]
        return Shapes(
            [self._members[i] for i in rows],
            names=[self.names[i] for i in rows],
            labels=None if self.labels is None else self.labels[rows],
            metadata={name: column[rows] for name, column in self.metadata.items()},
            sources={name: column[rows] for name, column in self.sources.items()},
            **self._common(),
        )

    def _common(self) -> dict[str, Any]:
        """What holds for the whole collection."""
        names = "kind", "point_names", "links", "unit", "reading"
        return {name: getattr(self, name) for name in names}

    def with_points(self, shapes: Collection, **changes: Any) -> "Shapes":
        """The same specimens, with the coordinates of ``shapes``.

        ``changes`` are arguments of ``Shapes``. Where the number of points changes, the landmarks'
        names and links are left behind.
        """
        members = list(shapes)
        kept = self._common()
        if [len(member) for member in members] != [len(member) for member in self]:
            kept |= {"point_names": None, "links": None}
        kept |= {name: getattr(self, name) for name in ("names", "labels", "metadata", "sources")}
        return Shapes(members, **kept | changes)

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

        A column that some collections lack is NaN or empty there. Collections of different kinds
        or dimensions, and landmarks whose names differ, are refused.

        Examples
        --------
        >>> a = Shapes([[[0, 0], [1, 0], [0, 2]]], point_names=["eye", "jaw", "fin"])
        >>> b = Shapes([[[0, 3], [0, 0], [1, 0]]], point_names=["fin", "eye", "jaw"])
        >>> Shapes.concat([a, b])[1].tolist()
        [[0.0, 0.0], [1.0, 0.0], [0.0, 3.0]]
        """
        if isinstance(collections, Shapes):
            raise ValueError("concat takes a list of collections, such as [a, b]")
        parts = [part for part in map(Shapes, collections) if len(part)]
        if len(kinds := {part.kind for part in parts if part.kind}) > 1:
            raise ValueError(f"cannot join {' and '.join(sorted(kinds))} in one collection")
        if len(dims := {part[0].shape[-1] for part in parts}) > 1:
            raise ValueError(f"cannot join shapes in {min(dims)}D and in {max(dims)}D")
        point_names = next((part.point_names for part in parts if part.point_names), None)
        parts = [
            part.matched_to(point_names, f"the shapes from '{part.names[0]}' on", "those before")
            for part in parts
        ]
        if point_names and (bare := [part.names[0] for part in parts if not part.point_names]):
            message = f"the landmarks of the shapes from {listing(bare)} on have no names"
            warnings.warn(f"{message}, so they are matched by their order", stacklevel=2)

        counts, labels = [len(part) for part in parts], [part.labels for part in parts]
        return Shapes(
            [member for part in parts for member in part],
            names=[name for part in parts for name in part.names],
            labels=None if all(one is None for one in labels) else joined(labels, counts),
            metadata=joined_columns([part.metadata for part in parts], counts),
            sources=joined_columns([part.sources for part in parts], counts),
            kind=kinds.pop() if kinds else None,
            point_names=point_names,
            links=next((part.links for part in parts if part.links is not None), None),
            unit=_common_unit(parts),
            reading=_common_reading(parts),
        )

    def __repr__(self) -> str:
        parts = [f"{len(self)} {'shape' if len(self) == 1 else 'shapes'}"]
        if self._members:
            counts = sorted({member.shape[-2] for member in self})
            span = f"{counts[0]}" if len(counts) == 1 else f"{counts[0]} to {counts[-1]}"
            parts.append(f"{span} points in {self._members[0].shape[-1]}D")
        if self.kind:
            parts.append(self.kind)
        if self.labels is not None:
            parts.append(f"{len(set(self.labels.tolist()))} classes")
        return f"<Shapes: {', '.join(parts)}>"

    def __array__(self, dtype: DTypeLike | None = None, copy: bool | None = None) -> NDArray[Any]:
        if copy is False:
            raise ValueError("Shapes cannot become an array without a copy")
        if not self._size and dtype is not None and np.dtype(dtype) == object:
            return np.fromiter(self._members, dtype=object, count=len(self))
        return np.asarray(self.to_array(), dtype=dtype)

    def to_array(self) -> FloatArray:
        """A new array (n, points, dim). Raises ValueError if the point counts differ."""
        if self._members and not self._size:
            usual = self.usual_size()
            odd = next(i for i, member in enumerate(self) if member.shape != usual)
            raise ValueError(
                f"{describe(odd, self.names[odd])} is {self[odd].shape} where most are {usual}, so "
                "the shapes do not make one array; drop_incomplete() leaves out such specimens"
            )
        return np.array(self._members, dtype=np.float64)

    def to_dataframe(self, layout: str = "wide") -> "pd.DataFrame":
        """A table with the columns name, label, the metadata and the coordinates.

        ``layout="wide"`` has a row per shape (x1, y1, x2, ...) and ``"long"`` a row per point
        (point, x, y).
        """
        return Shapes._write_frame(self, layout)

    @staticmethod
    def from_dataframe(frame: "pd.DataFrame", **options: Any) -> "Shapes":
        """The shapes in ``frame``, a wide or long table.

        The options are those of ``read`` for tables, with ``dim``, ``missing`` and ``labels``.
        """
        return Shapes._read_frame(frame, **options)

    def drop_incomplete(self) -> "Shapes":
        """The specimens that have the usual number of landmarks and none missing.

        A warning names the others. Outlines and curves may have any number of points.
        """
        usual = self.usual_size() if self._members else ()
        counted = self.kind in (None, "landmarks")
        reasons = {}
        for i, member in enumerate(self):
            if counted and member.shape != usual:
                reasons[i] = f"{member.shape[-2]} landmarks, not {usual[-2]}"
            elif absent := int(np.isnan(member).any(axis=-1).sum()):
                reasons[i] = f"{absent} missing"
        if reasons:
            listed = ", ".join(f"'{self.names[i]}' ({why})" for i, why in reasons.items())
            warnings.warn(f"dropped {len(reasons)} of {len(self)} shapes: {listed}", stacklevel=2)
        return self[[i for i in range(len(self)) if i not in reasons]]

    def usual_size(self) -> tuple[int, ...]:
        """The (points, dim) that most of the shapes have."""
        sizes = Counter(member.shape for member in self)
        return max(sizes, key=lambda size: (0 not in size, sizes[size], size))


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


def identity_of(shapes: object) -> Shapes | None:
    """The ``Shapes`` that say who the members of a collection are, if it has any."""
    if isinstance(shapes, ShapeArray):
        return shapes.shapes
    return shapes if isinstance(shapes, Shapes) else None


def _common_unit(parts: Sequence[Shapes]) -> str | None:
    units = {part.unit for part in parts}
    if len(known := sorted(filter(None, units))) > 1:
        message = f"the shapes are in different units ({listing(known)}), so sizes do not compare"
        warnings.warn(message, stacklevel=3)
    return units.pop() if len(units) == 1 else None


def _common_reading(parts: Sequence[Shapes]) -> dict[str, Any]:
    readings = [part.reading for part in parts if part.reading]
    first = readings[0] if readings else {}
    return {key: one for key, one in first.items() if all(r.get(key) == one for r in readings)}


def _member(shape: ArrayLike, what: str) -> FloatArray:
    points = as_numbers(shape, what)
    if points.ndim not in (2, 3):
        hint = " (a collection of one shape is [shape])" if points.ndim == 1 else ""
        raise ValueError(f"{what} must be an array (points, dim), not {points.shape}{hint}")
    return points
