import numpy as np
import pytest

from shapemetric import ElasticMetric, ProcrustesMetric, write
from shapemetric.cli import main
from shapemetric.datasets import make_phantom

LANDMARKS = make_phantom(2, random_state=0).to_array()
ANGLES = np.linspace(0, 6, 60)
OUTLINES = np.stack([np.column_stack([np.cos(ANGLES), k * np.sin(ANGLES)]) for k in (1, 2, 3)])


@pytest.mark.parametrize(
    ("shapes", "flags", "metric", "warns"),
    [
        (OUTLINES, [], ElasticMetric(closed=True), False),
        (
            OUTLINES,
            ["--open", "--resolution", "30"],
            ElasticMetric(closed=False, resolution=30),
            False,
        ),
        (LANDMARKS, [], ElasticMetric(closed=True), True),
        (LANDMARKS, ["--closed"], ElasticMetric(closed=True), False),
        (LANDMARKS, ["--metric", "procrustes"], ProcrustesMetric(), False),
    ],
)
def test_plain_coordinates_get_the_metric_asked_for(tmp_path, capsys, shapes, flags, metric, warns):
    np.save(source := tmp_path / "shapes.npy", shapes)
    assert main(["distances", str(source), "-o", str(tmp_path / "out.npy"), *flags]) == 0
    np.testing.assert_array_equal(np.load(tmp_path / "out.npy"), metric.pairwise(shapes))
    assert ("pass --metric procrustes" in capsys.readouterr().err) == warns


def test_a_users_error_is_one_line(tmp_path, capsys):
    assert main(["distances", str(tmp_path / "absent.npy")]) == 1
    with pytest.raises(SystemExit, match="2"):
        main(["distances", "--no-such-flag"])
    assert [": error: " in line for line in capsys.readouterr().err.splitlines()] == [True, True]


@pytest.mark.parametrize("command", ["learn", "evaluate", "classify model", "convert", "index"])
def test_no_command_writes_over_its_input(tmp_path, capsys, command):
    write(source := tmp_path / "shapes.csv", make_phantom(5, random_state=0))
    before = source.read_bytes()
    assert main([*command.split(), str(source), "-o", str(source)]) == 1
    assert "also an input" in capsys.readouterr().err
    assert source.read_bytes() == before
