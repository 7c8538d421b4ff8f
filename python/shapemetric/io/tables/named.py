"""Tables under a header that names their coordinates, such as x1, y1 or nasion_x."""

from shapemetric.io.options import Options
from shapemetric.io.problems import refusal
from shapemetric.io.tables import headers
from shapemetric.io.tables.cells import (
    TITLE_ROWS,
    Table,
    complete_header,
    data_rows,
    first_gap,
    holds_points,
    in_turn,
    refuse_numbers_above,
)
from shapemetric.io.tables.headers import is_header
from shapemetric.io.tables.splitting import Row
from shapemetric.support.wording import listing

#: ImageJ's headers for a particle's centre of mass, box, longest chord and first pixel.
_OF_A_PARTICLE = {"XM", "YM", "BX", "BY", "FeretX", "FeretY", "XStart", "YStart"}


def named_table(source: object, rows: list[Row], delimiter: str, options: Options) -> Table | None:
    """The table under a header that names the coordinates, if there is one."""
    start = next((i for i, row in enumerate(rows[:TITLE_ROWS]) if is_header(row.cells)), None)
    if start is None:
        return None
    while start + 1 < len(rows) and is_axes_row(rows[start + 1].cells):
        start += 1
    refuse_numbers_above(source, rows[:start], 2, options)
    line, header = rows[start]
    body = [row for row in rows[start + 1 :] if row.cells != header]
    header = complete_header(header[1:] if header[0] == "#" and delimiter == " " else header, body)
    points, names = named_points(source, header, line, options)
    if _holds_measurements(header, body, {header[c] for point in points for c in point}):
        raise headers.measurements_error(source)
    if start and len(points) > 1 and not names:
        _refuse_several_animals(source, rows[:start], points)
        names = names_above(rows[start - 1], points)
    header = with_likelihoods_named(header, points, names)
    kept = data_rows(source, header, body, points)
    interruption = first_gap(rows, kept)
    return Table(source, header, kept, points, delimiter, {}, names, interruption)


def is_axes_row(cells: list[str]) -> bool:
    """A specimen called x with the label y has numbers beside them."""
    return is_header(cells) and not holds_points(cells)


def named_points(source: object, header: list[str], line: int, options: Options) -> headers.Points:
    running = headers.running_columns(source, header, line)
    if running:
        return headers.Points(in_turn(source, running, line, options))
    return headers.point_columns(source, header, line)


def _holds_measurements(header: list[str], body: list[Row], axes: set[str]) -> bool:
    """Whether the rows are objects that we or ImageJ measured. Its clicked points have no area."""
    if axes == {"position_x", "position_y"}:
        return "source" in header
    if axes == {"X", "Y"} and not header[0] and "Area" in header:
        areas = {row.cell(header.index("Area")) for row in body}
        return 2 * len(areas) > len(body) > 1
    return axes <= _OF_A_PARTICLE


def _refuse_several_animals(source: object, rows: list[Row], points: list[list[int]]) -> None:
    for line, cells in rows:
        if cells[0] == "individuals" and len(animals := set(cells[1:]) - {""}) > 1:
            first = next(filter(None, cells[1:]))
            own = [point for point in points if cells[point[0] :][:1] == [first]] or points
            raise refusal(
                source,
                f"is a DeepLabCut table of several animals a row ({listing(sorted(animals))}), "
                "which is not read; choose one animal's columns with coordinates (--coordinates), "
                f"such as '{own[0][0]}:{own[-1][-1]}' for '{first}'",
                line,
            )


def names_above(row: Row, points: list[list[int]]) -> list[str] | None:
    """The landmarks' names in the row over x, y, x, y, as in merged cells and from DeepLabCut."""
    cells = [[*row.cells[point[0] : point[-1] + 1]] or [""] for point in points]
    # Over x1, y1 there may also stand Xnasion, Ynasion.
    names = [
        x[1:] if x[:1] in "xX" and any(y[1:] == x[1:] and y != x for y in rest) else x
        for x, *rest in cells
    ]
    return headers.unless_counting(names) if len(set(names)) == len(names) else None


def with_likelihoods_named(
    header: list[str], points: list[list[int]], names: list[str] | None
) -> list[str]:
    """DeepLabCut follows each landmark with a column that is just called likelihood."""
    owners = {point[-1] + 1: name for point, name in zip(points, names or (), strict=False)}
    return [
        f"{owners[column]}_{title}" if title == "likelihood" and column in owners else title
        for column, title in enumerate(header)
    ]
