"""The layers of docs/architecture.md hold, for imports inside functions too."""

import ast
import re
from graphlib import TopologicalSorter
from pathlib import Path

ROOT = Path(__file__).parents[1]
PACKAGE = ROOT / "python" / "shapemetric"
MODULES = {
    ".".join(path.relative_to(PACKAGE.parent).with_suffix("").parts).removesuffix(".__init__"): path
    for path in PACKAGE.rglob("*.py")
}
#: The layers that each may not import.
ABOVE_ANALYSIS = {"plot", "report", "cli", "distributed"}
FORBIDDEN = {
    "support": {"shapes", "io", "metrics", "estimators", "statistics", "faces", *ABOVE_ANALYSIS},
    "shapes": {"io", "metrics", "estimators", "statistics", "faces", *ABOVE_ANALYSIS},
    "io": {"metrics", "estimators", "statistics", *ABOVE_ANALYSIS},
    "metrics": {"io", "estimators", "statistics", *ABOVE_ANALYSIS},
    "estimators": ABOVE_ANALYSIS,
    "statistics": ABOVE_ANALYSIS,
    "faces": ABOVE_ANALYSIS,
    "plot": {"report", "cli"},
    "report": {"cli"},
}


def imports_of(module):
    found = set()
    for node in ast.walk(ast.parse(MODULES[module].read_text(encoding="utf-8"))):
        if isinstance(node, ast.ImportFrom):
            names = (f"{node.module}.{alias.name}" for alias in node.names)
            found |= {name if name in MODULES else node.module for name in names}
    # The root imports lazily, so taking the extension or the version from it loads nothing more.
    return found & MODULES.keys() - {"shapemetric", module}


GRAPH = {module: imports_of(module) for module in MODULES}


def test_there_is_no_import_cycle():
    assert len(list(TopologicalSorter(GRAPH).static_order())) == len(MODULES) > 100


def test_no_layer_imports_one_above_it():
    def layer(module):
        return [*module.split("."), ""][1]

    upward = [
        (module, imported)
        for module, imports in GRAPH.items()
        for imported in imports
        if layer(imported) in FORBIDDEN.get(layer(module), ())
    ]
    assert upward == []


def test_the_cores_middle_folders_never_include_each_other():
    middle = {"curves", "landmarks", "search", "statistics"}
    paths = [
        (own, path)
        for tree in ("src", "include/shapemetric")
        for own in ("core", *middle)
        for path in (ROOT / "cpp" / tree / own).rglob("*.?pp")
    ]
    assert len(paths) > 50
    for own, path in paths:
        text = path.read_text(encoding="utf-8")
        folders = set(re.findall(r'#include "(?:shapemetric/)?(\w+)/', text))
        assert not folders & {*middle, "storage"} - {own}, path
