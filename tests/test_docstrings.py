"""The reference is generated from the docstrings, so each must explain every argument."""

import inspect
import re
from pathlib import Path

import pytest

import shapemetric

# What the layers of the package ask of each other. mkdocs.yml leaves it out of the reference.
SETTINGS = (Path(__file__).parents[1] / "mkdocs.yml").read_text(encoding="utf-8")
HIDDEN = "|".join(re.findall(r'- "!(.*)"', SETTINGS))


def public_callables():
    for module in shapemetric, shapemetric.datasets, shapemetric.distributed, shapemetric.plot:
        for name in module.__all__:
            value = getattr(module, name)
            if inspect.ismodule(value) or not callable(value):
                continue
            yield value
            members = (
                inspect.getmembers(value, inspect.isfunction) if inspect.isclass(value) else ()
            )
            for key, member in members:
                if not re.match(HIDDEN, key) and inspect.unwrap(member).__module__.startswith(
                    "shapem"
                ):
                    yield member


CALLABLES = {f"{one.__module__}.{one.__qualname__}": one for one in public_callables()}


@pytest.mark.parametrize("name", sorted(CALLABLES))
def test_every_argument_is_explained(name):
    value = CALLABLES[name]
    # The example's code does not count as an explanation.
    text = (inspect.getdoc(value) or "").partition("Examples\n")[0]
    assert text
    if value in (shapemetric.NotSupportedError, shapemetric.LinearModel):  # Users make neither.
        return
    arguments = inspect.signature(value).parameters.values()
    named = [one.name for one in arguments if one.kind not in (one.VAR_KEYWORD, one.VAR_POSITIONAL)]
    assert [a for a in named if a != "self" and not re.search(rf"\b{a}\b", text)] == []
