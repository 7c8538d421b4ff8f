"""HTML in which everything is escaped unless it was built here."""

import base64
import io
import math
import re
from collections.abc import Iterable
from html import escape
from typing import Any

import matplotlib.pyplot as plt
from matplotlib.axes import Axes

from shapemetric.plot.style import printable

_PATH, _FINE_DIGITS = re.compile(r'<path d="[^"]*"'), re.compile(r"(?<=\.\d\d)\d+")


class Html(str):
    """Markup that is already safe."""

    __slots__ = ()


def tag(name: str, *children: object, **attributes: object) -> Html:
    """An element. Write ``class_`` for the attribute ``class``."""
    opening = name + "".join(
        f' {key.rstrip("_")}="{escape(printable(value))}"' for key, value in attributes.items()
    )
    inside = "".join(c if isinstance(c, Html) else escape(printable(c)) for c in children)
    return Html(f"<{opening}>" if name == "img" else f"<{opening}>{inside}</{name}>")


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}" + ("" if count == 1 else "es" if noun.endswith("s") else "s")


def number(value: float, digits: int) -> str:
    """To that many significant digits, but with every digit before the point. NaN is blank."""
    if math.isnan(value):
        return ""
    return f"{value:,.0f}" if abs(value) >= 10 ** (digits - 1) else f"{value:.{digits}g}"


def table(header: Iterable[object], rows: Iterable[Iterable[object]], class_: str = "") -> Html:
    """A table that scrolls if it is large. Cells that are ``Html`` are whole ``td`` elements."""
    head = tag("tr", *(tag("th", tag("span", cell)) for cell in header))
    body = (tag("tr", *(c if isinstance(c, Html) else tag("td", c) for c in row)) for row in rows)
    whole = tag("table", tag("thead", head), tag("tbody", *body), class_=class_)
    return tag("div", whole, class_="scroll", tabindex=0)


def picture(ax: Axes, description: str, *, crop: bool = True) -> Html:
    """The axes' figure as an SVG image held in the page. Closes the figure."""
    figure: Any = ax.figure
    svg = io.StringIO()
    # Text stays text, so the browser's fonts show every script. The rest makes pages repeatable.
    with plt.rc_context({"svg.fonttype": "none", "svg.hashsalt": "shapemetric"}):
        bounds = "tight" if crop else None
        figure.savefig(svg, format="svg", dpi=140, bbox_inches=bounds, metadata={"Date": None})
    plt.close(figure)
    # A hundredth of a point is as fine as a path needs to be, and nearly halves its length.
    text = _PATH.sub(lambda path: _FINE_DIGITS.sub("", path[0]), svg.getvalue())
    source = "data:image/svg+xml;base64," + base64.b64encode(text.encode()).decode()
    return tag("img", src=source, alt=description)
