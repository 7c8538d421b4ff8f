"""Matching landmarks by name."""

from collections.abc import Sequence

from shapemetric.support.wording import listing, simplified


def match_names(own: Sequence[str], wanted: Sequence[str], these: str, those: str) -> list[int]:
    """Where each of ``wanted`` stands in ``own``. ``these`` and ``those`` name their owners.

    Letter case, spaces and punctuation count only where they tell two landmarks apart.
    """
    for spell in str, simplified:
        places = {spell(name): place for place, name in enumerate(own)}
        keys = [spell(name) for name in wanted]
        if keys == [spell(name) for name in own] and (spell is str or len(places) == len(own)):
            return list(range(len(own)))
        if len(own) == len(keys) == len(places) and places.keys() == set(keys):
            return [places[key] for key in keys]

    causes = [
        f"only {owner} have {listing(names)}"
        for owner, names in (
            (these, [name for name in own if simplified(name) not in keys]),
            (those, [name for name in wanted if simplified(name) not in places]),
        )
        if names
    ]
    raise ValueError(
        f"the landmarks of {these} cannot be matched by name with those of {those}: "
        f"{', and '.join(causes) or 'some names are repeated'}. If they are in the same order, "
        'read them with landmark_order="rows" (--landmark-order rows)'
    )
