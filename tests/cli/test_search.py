import csv
import io
import re

import numpy as np
import pytest

import shapemetric as sm
from shapemetric.cli import main


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("search")
    letters = sm.datasets.make_letters("ABC")
    sm.write(folder / "letters.npz", letters)
    sm.write(folder / "queries.npz", letters[[3, 45]])
    flags = ["--resolution", "30", "--references", "8", "--reflection"]
    assert main(["index", str(folder / "letters.npz"), "-o", str(folder / "index"), *flags]) == 0
    return folder


@pytest.fixture
def run(folder, monkeypatch, capsys):
    monkeypatch.chdir(folder)
    return lambda command: (main(command.split()), *capsys.readouterr())


@pytest.mark.parametrize(
    ("flags", "options"),
    [("", {}), ("--rerank 0", {"rerank": 0}), ("--diffusion", {"diffusion": True})],
)
def test_the_table_is_what_python_finds(run, flags, options):
    status, out, err = run(f"search index queries.npz -k 4 {flags}")
    assert (status, err) == (0, "")
    header, *rows = csv.reader(io.StringIO(out))
    assert header == ["query", "rank", "name", "label", "distance", "font"]

    letters, queries = sm.read("letters.npz"), sm.read("queries.npz")
    metric = sm.RegionMetric(sm.ElasticMetric(closed=True, resolution=30, reflection=True))
    index = sm.ShapeIndex(metric, n_references=8, random_state=0).fit(letters)
    distances, indices = index.search(queries, 4, **options)
    assert [row[:4] for row in rows] == [
        [query, str(rank + 1), letters.names[hit], letters.labels[hit]]
        for query, hits in zip(queries.names, indices, strict=True)
        for rank, hit in enumerate(hits)
    ]
    np.testing.assert_allclose([float(row[4]) for row in rows], distances.ravel())
    assert [row[5] for row in rows] == letters.metadata["font"][indices.ravel()].tolist()


def test_a_catalogue_is_added_to_filtered_removed_from_and_compacted(run, folder):
    def names(flags):
        status, out, _ = run(f"search living {flags}")
        assert status == 0
        return [row["name"] for row in csv.DictReader(io.StringIO(out))]

    points = sm.datasets.make_letters("ABC")[::5]
    shapes = sm.Shapes(list(points), names=list("abcdefghijkl"), metadata={"site": [1, 2, 3] * 4})
    sm.write("first.npz", shapes[:8])
    sm.write("more.npz", shapes[8:])
    assert run("index first.npz -o living --resolution 20")[0] == 0
    assert run("add living more.npz") == (0, "", "")
    assert names("-k 1 more.npz") == list("ijkl")
    assert names("--name j --within 1e-6") == ["j"]
    assert sorted(names("--name a --where site=3 --where site=2.0")) == list("bcefhikl")
    assert len(names("--name a --within 9")) == 12
    assert "source" in run("search living --name a --sources")[1].partition("\n")[0]

    assert run("remove living c i") == (0, "", "")
    size = (folder / "living").stat().st_size
    for flags in "", "--refit":
        assert run(f"compact living {flags}") == (0, "", "")
        assert sorted(names("--name a --where site=3")) == ["f", "l"]
        assert flags or (folder / "living").stat().st_size < size
    assert "no match for 'i'" in run("search living more.npz --within 1e-6")[2]
    assert "already had shapes named 'j', 'k', 'l'" in run("add living more.npz")[2]

    sm.write("piece.npz", sm.Shapes([shapes[1][: len(shapes[1]) * 2 // 3]], kind="curves"))
    hits = sm.load("living").search(sm.read("piece.npz"), 2, partial=True)[1][0]
    assert names("piece.npz --partial -k 2 --plot piece.png") == [
        sm.load("living").names_[i] for i in hits
    ]
    assert (folder / "piece.png").exists()


def test_a_lone_file_that_is_added_is_found_by_its_folder(run, folder):
    (folder / "north").mkdir()
    letters = sm.datasets.make_letters("ABC")[::12]
    for name, points in zip("abcd", letters, strict=False):
        np.savetxt(f"north/{name}.txt", points)
    assert run("index north -o places --resolution 20 --metric elastic")[0] == 0
    np.savetxt("north/late.txt", letters[4])
    assert run("add places north/late.txt")[0] == 0
    status, out, _ = run("search places north/late.txt -k 1 --where folder=north")
    assert (status, next(csv.DictReader(io.StringIO(out)))["name"]) == (0, "late")
    assert sm.load("places").metadata_["file"][-1] == "late.txt"


def test_more_hits_than_shapes_with_a_picture(run, folder):
    status, out, err = run("search index queries.npz -k 999 -o hits.csv --plot hits.PNG")
    assert (status, out) == (0, "")
    assert "at most 20" in err
    assert len((folder / "hits.csv").read_text().splitlines()) == 1 + 2 * 60
    assert (folder / "hits.PNG").read_bytes().startswith(b"\x89PNG")


def test_landmarks_get_the_procrustes_metric(run):
    sm.write("phantom.tps", sm.datasets.make_phantom(random_state=0))
    assert run("index phantom.tps -o phantom.index")[0] == 0
    assert sm.load("phantom.index").metric == sm.ProcrustesMetric()


@pytest.mark.parametrize(
    ("command", "message"),
    [
        ("search absent queries.npz", "absent: No such file"),
        ("search queries.npz index", "queries.npz: not a file saved by shapemetric"),
        ("search metric queries.npz", "not an index"),
        ("search index queries.npz -k 0", "-k must be at least 1"),
        ("search index queries.npz -o index", "also an input"),
        ("search index queries.npz --plot hits.doc", "must end in .png"),
        ("search index", "either files of queries or --name"),
        ("search index --name nobody", "no shape named 'nobody'"),
        ("search index queries.npz --where font", "COLUMN=VALUE"),
        ("search index queries.npz --where size=3", "no column 'size'"),
        ("remove index nobody", "no shape named 'nobody'"),
        ("add metric queries.npz", "not an index"),
        ("index letters.npz -o letters.npz", "also an input"),
        ("index letters.npz -o absent/index", "no folder absent"),
        ("index letters.npz -o other --references 0", "--references must be at least 1"),
        ("demo -o index", "not a folder"),
    ],
)
def test_a_mistake_is_one_line(run, command, message):
    sm.ProcrustesMetric().save("metric")
    status, out, err = run(command)
    assert (status, out, err.count("\n")) == (1, "", 1)
    assert message in err


def test_the_demo_and_the_command_that_it_suggests(run, folder):
    status, out, err = run("demo -o demo")
    assert (status, err) == (0, "")
    accuracy, recall = map(float, re.search(r"^index +(\S+)% +(\S+)%", out, re.M).groups())
    assert accuracy > 80
    assert recall > 97
    assert "learned metric" in out
    real, shuffled = (
        [*map(float, re.search(rf"^  {title}(.*)", out, re.M)[1].split())]
        for title in ("importance", "most by random labels")
    )
    assert [k + 1 for k in range(9) if real[k] > shuffled[k]] == [7]
    assert {path.name for path in folder.glob("demo/*.png")} == {"hits.png", "phantom.png"}
    status, out, _ = run(out.splitlines()[-1].removeprefix("  shapemetric"))
    assert (status, len(out.splitlines())) == (0, 16)


def test_real_silhouettes(run, shared):
    images = shared / "data" / "silhouettes"
    assert main(["index", str(images), "-o", "silhouettes.index"]) == 0
    query = str(images / "bat" / "bat-1.png")
    assert main(["search", "silhouettes.index", query, "-k", "3", "-o", "bats.csv"]) == 0
    with open("bats.csv", encoding="utf-8") as file:
        rows = list(csv.DictReader(file))
    assert rows[0]["name"] == "bat-1"
    assert [row["label"] for row in rows] == ["bat"] * 3
