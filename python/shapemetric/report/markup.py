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
from PIL import Image

from shapemetric.plot.style import printable

# A figure with more corners than this is kept as pixels, but for its text. A marker counts as 5.
_MOST_AS_VECTORS = 12_000
_PATH, _FINE_DIGITS = re.compile(r'<path d="[^"]*"'), re.compile(r"(?<=\.\d\d)\d+")
_RASTER = re.compile(r'(?<=xlink:href="data:image/png;base64,)[^"]*(?=" id=)')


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
    drawn = [part for one in figure.axes for part in one.collections]
    corners = sum(len(path.vertices) for part in drawn for path in part.get_paths())
    if corners + 5 * sum(len(part.get_offsets()) for part in drawn) > _MOST_AS_VECTORS:
        for part in drawn:
            part.set_rasterized(True)
    svg = io.StringIO()
    # Text stays text, so the browser's fonts show every script. The rest makes pages repeatable.
    with plt.rc_context({"svg.fonttype": "none", "svg.hashsalt": "shapemetric"}):
        bounds = "tight" if crop else None
        figure.savefig(svg, format="svg", dpi=140, bbox_inches=bounds, metadata={"Date": None})
    plt.close(figure)
    # A hundredth of a point is as fine as a path needs to be, and nearly halves its length.
    text = _PATH.sub(lambda path: _FINE_DIGITS.sub("", path[0]), svg.getvalue())
    text = _RASTER.sub(_with_palette, text)
    source = "data:image/svg+xml;base64," + base64.b64encode(text.encode()).decode()
    return tag("img", src=source, alt=description)


def _with_palette(png: re.Match[str]) -> str:
    """A part that was drawn as pixels, in few colours, which takes a fraction of the bytes."""
    image, smaller = Image.open(io.BytesIO(base64.b64decode(png[0]))), io.BytesIO()
    image.quantize(64, Image.Quantize.FASTOCTREE).save(smaller, "png")
    return base64.b64encode(smaller.getvalue()).decode()
