"""A collection of shapes with their names, labels and metadata."""

import warnings
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import TYPE_CHECKING, Any, overload

import numpy as np
from numpy.typing import ArrayLike, DTypeLike, NDArray

from shapemetric._arrays import Collection, FloatArray, as_numbers, describe

if TYPE_CHECKING:
    import pandas as pd

__all__ = ["Shapes"]

KINDS = ("landmarks", "outlines", "curves", "curve_sets")


class Shapes:
    """Shapes that keep their names, labels and metadata when indexed.

    Parameters
    ----------
    shapes : array (n, points, dim) or sequence of arrays
        Point counts may differ. A curve set is an array (curves, points, dim).
    names : sequence of str, optional
        One a shape; they need not be unique. By default "0", "1", ...
    labels : sequence, optional
        The class of each shape.
    metadata : mapping, optional
        Column name to one value a shape. Each column becomes a NumPy array.
    kind : {"landmarks", "outlines", "curves", "curve_sets"}, optional
        Outlines are closed and curves are open. None where it is not known.

    Examples
    --------
    >>> triangles = [[[0, 0], [1, 0], [0, height]] for height in (1, 2, 3)]
    >>> shapes = Shapes(triangles, names=["a", "b", "c"], labels=["low", "low", "tall"])
    >>> shapes[0].shape
    (3, 2)
    >>> shapes[shapes.labels == "low"].names
    ['a', 'b']
    """

    def __init__(
        self,
        shapes: Collection,
        *,
        names: Iterable[object] | None = None,
        labels: Iterable[Any] | None = None,
        metadata: Mapping[str, Iterable[Any]] | None = None,
        kind: str | None = None,
    ) -> None:
        if isinstance(shapes, Shapes):
            names = shapes.names if names is None else names
            labels = shapes.labels if labels is None else labels
            metadata = shapes.metadata if metadata is None else metadata
            kind = kind or shapes.kind
        if kind is not None and kind not in KINDS:
            raise ValueError(f"kind must be one of {', '.join(KINDS)} or None, not {kind!r}")
        members = list(shapes)
        count = len(members)
        given = None if names is None else [str(n) for n in _column(names, "names", count)]
        self._members = [
            _member(member, describe(i, given[i] if given else ""))
            for i, member in enumerate(members)
        ]
        self.names: list[str] = [str(i) for i in range(count)] if given is None else given
        self.labels: NDArray[Any] | None = (
            None if labels is None else _column(labels, "labels", count)
        )
        self.metadata: dict[str, NDArray[Any]] = {
            str(key): _column(values, f"metadata '{key}'", count)
            for key, values in ({} if metadata is None else metadata).items()
        }
        self.kind: str | None = kind
        sizes = {member.shape for member in self._members}
        self._size: tuple[int, ...] = sizes.pop() if len(sizes) == 1 else ()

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
            kind=self.kind,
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
            usual = self._usual_size()
            odd = next(i for i, member in enumerate(self) if member.shape != usual)
            raise ValueError(
                f"{describe(odd, self.names[odd])} is {self[odd].shape} where most are {usual}, so "
                "the shapes do not make one array; drop_incomplete() leaves out such specimens"
            )
        return np.array(self._members, dtype=np.float64)

    def to_dataframe(self, layout: str = "wide") -> "pd.DataFrame":
        """A table with the columns name, label, the metadata and the coordinates.

        ``layout="wide"`` has a row a shape (x1, y1, x2, ...) and ``"long"`` a row a point
        (point, x, y).
        """
        from shapemetric.io.frames import to_frame

        return to_frame(self, layout)

    @staticmethod
    def from_dataframe(frame: "pd.DataFrame", **options: Any) -> "Shapes":
        """The shapes in a wide or long table.

        The options are those of ``read`` for tables, with ``dim``, ``missing`` and ``labels``.
        """
        from shapemetric.io.reading import read_frame

        return read_frame(frame, **options)

    def drop_incomplete(self) -> "Shapes":
        """The specimens that have the usual number of landmarks and none missing.

        A warning names the others. Outlines and curves may have any number of points.
        """
        usual = self._usual_size() if self._members else ()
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

    def _usual_size(self) -> tuple[int, ...]:
        sizes = Counter(member.shape for member in self)
        return max(sizes, key=lambda size: (0 not in size, sizes[size], size))


def _member(shape: ArrayLike, what: str) -> FloatArray:
    points = as_numbers(shape, what)
    if points.ndim not in (2, 3):
        hint = " (a collection of one shape is [shape])" if points.ndim == 1 else ""
        raise ValueError(f"{what} must be an array (points, dim), not {points.shape}{hint}")
    return points


def _column(values: Iterable[Any], what: str, count: int) -> NDArray[Any]:
    if isinstance(values, str) or not isinstance(values, Iterable):
        raise ValueError(f"{what} must hold one value a shape, not {values!r}")
    if isinstance(values, np.ndarray):
        column = values.copy()
    else:
        items = list(values)
        # NumPy pads all text to the longest, so one long comment could fill the memory.
        long_text = any(isinstance(item, str) and len(item) > 256 for item in items)
        column = np.array(items, dtype=object if long_text else None)
    if column.shape[:1] != (count,):
        raise ValueError(f"{what} has {column.size} values for {count} shapes")
    return column
