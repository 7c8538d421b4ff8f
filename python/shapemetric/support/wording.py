"""Users' text in messages, and names compared as people spell them."""

import re
from collections.abc import Sequence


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
