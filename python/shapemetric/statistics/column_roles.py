"""What a column's name and values suggest that it holds: replicates, or traits of the shapes."""

import re
from typing import Literal, TypeAlias

import pandas as pd

#: A trait describes a shape. A replicate is a subject or its container, and makes its shapes alike.
#: A block does so too, but often holds independent shapes of several groups.
Role: TypeAlias = Literal["trait", "replicate", "block", "other"]

_SUBJECTS = (
    r"individual|ind|indiv|specimen|subject|animal|patient|person|donor|mouse|fly|fish|plant|embryo"
)
_WORDS: dict[Role, str] = {
    "trait": r"sex|gender|side|stage|age|dose|conc|concentration|year|month|week|day|hour|time"
    r"|temperature|size|mass|weight|length|width|height|depth|area|count|score|scale|position"
    r"|object|n|x|y|z",
    "replicate": rf"{_SUBJECTS}|rep|replicate|image|photo|well|dish|flask|coverslip|cage|pen|tank"
    r"|aquarium|chamber|vial|jar|bottle|pot",
    "block": r"id|unit|sample|plate|slide|tray|plot|batch|block|experiment|run|session|litter"
    r"|clutch|brood|colony|family|nest",
}
# The last words of a name such as "tank no", which only say that the column identifies something.
_IDENTIFIERS = "id", "no", "nr", "num", "number", "name", "code", "label", "index", "unit"
# Replicates that are named by their place in something else, which has the same places each time.
_HOLDERS = {"well": ("plate", "slide", "barcode"), "chamber": ("slide",), "pot": ("tray",)}
# What a study compares. As the words are read, "species" and "class" have lost their last letter.
_COMPARED = r"label|group|clas|cluster|treatment|condition|drug|diet|genotype|strain|specie|type"


def role_of(name: str, table: pd.DataFrame) -> Role:
    """The role that any word of the name suggests."""
    return "replicate" if _is_picture(name, table) else _role_of_words(_words_of(name))


def strict_role_of(name: str, table: pd.DataFrame) -> Role:
    """The role of the name's main word: "fish id" holds replicates, but "fish species" does not."""
    if is_trait(name) or _is_picture(name, table):
        return role_of(name, table)
    return _role_of_words([_main_word(name)])


def names_subjects(name: str) -> bool:
    """Whether the name is such as "specimen" or "fish id", and not that of a container."""
    return bool(re.fullmatch(_SUBJECTS, _main_word(name)))


def is_fixed_in(inner: str, outer: str) -> bool:
    """Whether the names are such as "well" and "plate". Unlike a donor, a well is in one only."""
    return _main_word(outer) in _HOLDERS.get(_main_word(inner), ())


def is_trait(name: str) -> bool:
    return _role_of_words(_words_of(name)) == "trait"


def suggests_groups(name: str) -> bool:
    """Whether the name is such as "species", "plate" or "mother id"."""
    last = _words_of(name)[-1:]
    return _role_of_words(last) == "block" or any(
        word in ("code", "site") or re.fullmatch(_COMPARED, word) for word in last
    )


def may_number_replicates(name: str, table: pd.DataFrame) -> bool:
    """Whether a column holds blocks, days or serial marks, such as 1, 2, 3 or A, B, C or T1, T2."""
    words = _words_of(name)
    if strict_role_of(name, table) == "block" or {"day", "date"}.intersection(words):
        return True
    if is_trait(name) or any(re.fullmatch(_COMPARED, word) for word in words):
        return False
    marks = [str(value).removesuffix(".0") for value in table[name].unique()]
    stems = {re.sub(r"\d+|(?<![^\W\d_])[^\W\d_]$", "", mark) for mark in marks}
    return len(stems) == 1 and len(marks) > 2  # Two marks are more often a code, as of sex.


def _is_picture(name: str, table: pd.DataFrame) -> bool:
    """The source of objects that were found in pictures."""
    return name in ("source", "shape_source") and "position_x" in table


def _words_of(name: str) -> list[str]:
    """In lower case, and without the ending of "wells" or "wellid"."""
    parts = re.findall(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])", name)
    return [re.sub(r"(?<=..)(s|id)$", "", part.lower()) for part in parts]


def _main_word(name: str) -> str:
    return next((word for word in reversed(_words_of(name)) if word not in _IDENTIFIERS), "")


def _role_of_words(words: list[str]) -> Role:
    for role, pattern in _WORDS.items():
        if any(re.fullmatch(pattern, word) for word in words):
            return role
    return "other"
