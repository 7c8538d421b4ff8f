import numpy as np
import pytest

from shapemetric import ElasticMetric, ProcrustesMetric, Shapes, read, write
from shapemetric.cli import main
from shapemetric.datasets import make_phantom

SCATTERED = np.random.default_rng(0).normal(size=(3, 12, 2))
ANGLES = np.linspace(0, 6, 60)
OUTLINES = np.stack([np.column_stack([np.cos(ANGLES), k * np.sin(ANGLES)]) for k in (1, 2, 3)])


@pytest.mark.parametrize(
    ("shapes", "flags", "metric"),
    [
        (OUTLINES, ["--closed"], ElasticMetric(closed=True)),
        (OUTLINES, ["--open", "--resolution", "30"], ElasticMetric(closed=False, resolution=30)),
        (OUTLINES, ["--metric", "procrustes"], ProcrustesMetric()),
        (SCATTERED, [], ProcrustesMetric()),
        (SCATTERED, ["--reflection"], ProcrustesMetric(reflection=True)),
        (SCATTERED, ["--closed"], ElasticMetric(closed=True)),
    ],
)
def test_plain_coordinates_get_the_metric_asked_for(tmp_path, shapes, flags, metric):
    np.save(source := tmp_path / "shapes.npy", shapes)
    assert main(["distances", str(source), "-o", str(tmp_path / "out.npy"), *flags]) == 0
    np.testing.assert_array_equal(np.load(tmp_path / "out.npy"), metric.pairwise(shapes))


@pytest.mark.parametrize(
    "command",
    [
        *("distances", "measure", "evaluate", "learn -o model", "index -o index"),
        *("test --formula label", "align -o aligned.csv", "report -o page.html"),
    ],
)
def test_every_command_stops_at_what_could_be_outlines_or_landmarks(
    tmp_path, monkeypatch, capsys, command
):
    monkeypatch.chdir(tmp_path)
    write("shapes.npz", Shapes(OUTLINES, labels=["a", "a", "b"]))
    assert main([*command.split(), "shapes.npz"]) == 1
    assert "--closed, --open or --metric procrustes" in capsys.readouterr().err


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


@pytest.mark.parametrize("kind", [None, "landmarks", "outlines"])
def test_a_wide_table_along_a_curve_is_landmarks_only_if_it_says_so(tmp_path, capsys, kind):
    write(source := tmp_path / "shapes.csv", Shapes(OUTLINES, kind=kind))
    assert read(source).kind == kind
    assert main(["distances", str(source)]) == (kind is None)
    assert ("--closed" in capsys.readouterr().err) == (kind is None)


@pytest.mark.parametrize("command", ["pca", "test --formula label", "evaluate", "report -o r.html"])
def test_missing_landmarks_name_the_flags_for_them(tmp_path, monkeypatch, capsys, command):
    monkeypatch.chdir(tmp_path)
    points = SCATTERED.copy()
    points[1, 11] = np.nan
    write("gaps.npz", Shapes(points, labels=["a", "a", "b"], kind="landmarks"))
    assert main([*command.split(), "gaps.npz"]) == 1
    assert "pass --estimate-missing" in capsys.readouterr().err
    assert main(["pca", "gaps.npz", "--part", "1-11", "--reflection"]) == 0


@pytest.mark.parametrize("flag", ["--pairwise=label", "--control=low", "--error=a=b"])
def test_a_comparison_without_a_model_is_refused(tmp_path, capsys, flag):
    write(source := tmp_path / "shapes.csv", make_phantom(5, random_state=0))
    assert main(["test", str(source), "--manova", "label", flag]) == 1
    assert "need --formula" in capsys.readouterr().err


def test_help_starts_with_what_the_command_needs(capsys):
    with pytest.raises(SystemExit, match="0"):
        main(["index", "--help"])
    first = capsys.readouterr().out.splitlines()[0]
    assert first == "usage: shapemetric index [options] -o INDEX INPUT [INPUT ...]"
