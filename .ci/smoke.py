"""Use an installed shapemetric as a newcomer would: the demo, then an index and a search.

Run it with the interpreter that has the package. It works in an empty temporary folder.
"""

import csv
import subprocess
import sys
import tempfile
from importlib.metadata import files
from pathlib import Path

import numpy as np


def shapemetric(*arguments: str, folder: Path) -> str:
    command = [sys.executable, "-I", "-m", "shapemetric", *arguments]
    return subprocess.run(command, cwd=folder, check=True, text=True, stdout=subprocess.PIPE).stdout


def check_contents() -> None:
    """The wheel holds the whole package, its extension and any bundled libraries, and no more."""
    installed = files("shapemetric") or []
    inside = [file for file in installed if file.parts[0] != ".."]
    strays = [
        file
        for file in inside
        if not file.parts[0].startswith("shapemetric")
        or file.suffix in {".a", ".lib", ".hpp", ".cpp", ".cmake"}
    ]
    assert not strays, strays
    assert sum(file.match("shapemetric/_core.*") for file in inside) == 1

    sources = Path(__file__).parents[1] / "python"
    expected = {
        path.relative_to(sources).as_posix()
        for path in (sources / "shapemetric").rglob("*.*")
        if path.suffix not in {".pyc", ".so", ".pyd"}
    }
    missing = expected - {file.as_posix() for file in inside}
    assert not missing, missing


def check_search(folder: Path) -> None:
    angles = np.linspace(0, 2 * np.pi, 80, endpoint=False)
    circle = np.column_stack([np.cos(angles), np.sin(angles)])
    flowers = np.array([circle * (1 + 0.3 * np.cos(n * angles))[:, None] for n in range(2, 10)])
    np.save(folder / "flowers.npy", flowers)
    np.save(folder / "query.npy", 7 * flowers[3:4] @ [[0.6, -0.8], [0.8, 0.6]])

    shapemetric("index", "flowers.npy", "-o", "flowers.index", folder=folder)
    table = shapemetric("search", "flowers.index", "query.npy", "-k", "2", folder=folder)
    best, second = csv.DictReader(table.splitlines())
    assert float(best["distance"]) < 1e-6 < float(second["distance"]), table


def main() -> None:
    check_contents()
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        print(shapemetric("demo", "-o", "demo", folder=folder))
        assert list((folder / "demo").glob("*.png"))
        check_search(folder)
    print("The demo and a search work.")


if __name__ == "__main__":
    main()
