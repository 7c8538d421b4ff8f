import io
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from shapemetric import ProcrustesMetric, Shapes, integration, modularity, symmetry, write
from shapemetric.cli import main
from shapemetric.cli.module_files import read_modules

METRIC = ProcrustesMetric()
MODULES = ["jaw"] * 4 + ["skull"] * 4


@pytest.fixture
def heads(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    head = [[0, 3], [-1, 2], [1, 2], [0, 1], [-2, 0], [2, 0], [-1, -1], [1, -1]]
    points, rows = head + np.random.default_rng(0).normal(0, 0.03, (32, 8, 2)), np.arange(32)
    metadata = {"who": rows // 4, "photo": rows // 2 % 2}
    shapes = Shapes(points, metadata=metadata, kind="landmarks", point_names=list("abcdefgh"))
    write("heads.npz", shapes)
    Path("pairs.csv").write_text("2,3\n5,6\n7,8\n")
    return shapes


def table_of(command, capsys):
    assert main(command.split()) == 0
    return pd.read_csv(io.StringIO(capsys.readouterr().out), index_col=0)


def test_the_symmetry_command_writes_the_table(heads, capsys):
    command = "symmetry heads.npz --individuals who"
    found = table_of(f"{command} --pairs pairs.csv --error-level photo", capsys)
    pairs = [[1, 2], [4, 5], [6, 7]]
    expected = symmetry(METRIC, heads, "who", pairs=pairs, error="photo", random_state=0).table
    np.testing.assert_allclose(found.iloc[:, :7], expected.iloc[:, :7])
    assert found["calibrated"].all()
    matching = table_of(f"{command} --sides photo --plain", capsys)
    assert (matching["df"].tolist(), matching["calibrated"].any()) == ([7, 1, 7, 16, 31], False)
    assert main(command.split()) == 1
    assert "either --pairs, or --sides" in capsys.readouterr().err


def test_the_modules_command_tests_modularity_and_integration(heads, capsys):
    Path("modules.csv").write_text("\n".join(MODULES))
    found = table_of("modules heads.npz --modules modules.csv", capsys)
    ratio, tied = (one(METRIC, heads, MODULES, random_state=0) for one in (modularity, integration))
    expected = [[ratio.cr, np.nan, ratio.p], [np.nan, tied.r, tied.p]]
    np.testing.assert_allclose(found[["cr", "r", "p"]], expected)
    found = table_of("modules heads.npz --modules modules.csv --aligned", capsys)
    assert found.loc["integration", "r"] == pytest.approx(integration(None, heads, MODULES).r)
    Path("modules.csv").write_text("\n".join("aaabbbcc"))
    found = table_of("modules heads.npz --modules modules.csv --plain", capsys)
    assert found.index[-1] == "integration of b and c"
    assert found["r"].iloc[2:].mean() == pytest.approx(found.loc["integration", "r"])


@pytest.mark.parametrize(
    "text",
    [
        "My modules\n\nmodule\n" + "\n".join(MODULES),
        ",".join(MODULES),
        "module,point,note\n" + "".join(f"{one},{k + 1},seen\n" for k, one in enumerate(MODULES)),
        '"","x"\n' + "".join(f'"{k + 1}","{one}"\n' for k, one in enumerate(MODULES)),
        "Landmark;Module\nH;skull\na;jaw\nb;jaw\nc;jaw\nd;jaw\ne;skull\nf;skull\ng;skull\n",
    ],
)
def test_modules_are_read_in_any_layout(heads, text):
    Path("modules.csv").write_text(text)
    assert read_modules(Path("modules.csv"), heads) == MODULES


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("1,jaw\n2,jaw\n", "no module for landmark .*3"),
        ("1,jaw\n1,skull\n", "line 2.*a second module"),
        ("1,jaw\n9,skull\n", "line 2"),
        ("1,jaw,x\n2,jaw,x\n", "which column holds the modules"),
        ("1\n2\n3\n", "no two landmarks share"),
        ("\n", "names no modules"),
    ],
)
def test_a_faulty_table_of_modules_is_refused(heads, text, message):
    Path("modules.csv").write_text(text)
    with pytest.raises(ValueError, match=message):
        read_modules(Path("modules.csv"), heads)
