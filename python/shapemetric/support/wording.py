"""Users' text in messages, and names compared as people spell them."""

import re
import unicodedata
from collections.abc import Sequence
from typing import Any

_SUFFIX = re.compile(
    r"\.(?:jpe?g|png|gif|tiff?|bmp|p[bgnp]m|webp|tps|nts|dta|txt|[ct]sv|fcsv|(?:mrk\.)?json|roi"
    r"|np[yz]|obj|ply|stl|geojson|svgz?|pts|pp|am|landmarkascii)$",
    re.IGNORECASE,
)


def listing(items: Sequence[object], most: int = 10) -> str:
    """The first items, quoted, and how many more there are."""
    shown = ", ".join(f"'{excerpt(str(item), 120)}'" for item in items[:most])
    return shown + (f" and {len(items) - most} more" if len(items) > most else "")


def counted(count: int, noun: str, plural: str = "") -> str:
    """Such as "2 shapes". With a verb, give both forms: "shape is" and "shapes are"."""
    plural = plural or noun + ("es" if noun.endswith("s") else "s")
    return f"{count:,} {noun if count == 1 else plural}"


def excerpt(text: str, most: int = 60) -> str:
    return text if len(text) <= most else f"{text[:most]}..."


def simplified(header: str) -> str:
    """Without letter case, spaces and punctuation."""
    return re.sub(r"[\W_]+", "", header.casefold())


def folded(text: str) -> str:
    """Without letter case and stray spaces, and with one way to write each accent."""
    return " ".join(unicodedata.normalize("NFKC", text).casefold().split())


def bare_name(name: str) -> str:
    """A file's name without its folders and suffix, on any system."""
    return _SUFFIX.sub("", name.replace("\\", "/").rpartition("/")[2])


def loose_name(name: str) -> str:
    """A name without what differs between a folder, a TPS file and a typed table."""
    return folded(bare_name(name.strip()))


def natural_key(text: str) -> list[Any]:
    """Sorts 'wing2' before 'Wing10'."""
    parts = re.split(r"([0-9]{1,100})", text.casefold())
    return [int(part) if i % 2 else part for i, part in enumerate(parts)]
