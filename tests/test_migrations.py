"""What each release saved and pickled loads, and gives the answers that it gave then."""

import inspect
import json
import pickle
import struct
import zlib
from functools import partial

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import shapemetric as sm
from shapemetric.io.options import Options
from tests.saved.added_in_2 import make as added
from tests.saved.added_in_3 import make as added_in_3
from tests.saved.make import FOLDER, HOUSES, METRICS, SAVED, WEIGHTED, answers, shapes_of
from tests.saved.origins_in_3 import make as origins

VERSIONS = sorted(int(path.suffix[2:]) for path in FOLDER.glob("pickles.v*"))
EMBEDDED = FOLDER / "embedded_kernel"
SEARCHED = "ElasticMetric", "CurveSetMetric", "NystromEmbedding", "ShapeIndex"
#: The metrics of formats 1 and 2 were made with the default of their time.
SAMPLING_THEN = {
    "ElasticMetric": {"sampling": "farthest"},
    "CurveSetMetric": {"metric__sampling": "farthest"},
}


def assert_answers_as_recorded(loaded, case, version):
    found = answers(loaded, shapes_of(case))
    with np.load(FOLDER / f"answers.v{version}.npz") as file:
        recorded = file[case]
    if version == 1 and case in SEARCHED:
        assert_within_the_old_search(found, recorded, case)
    else:
        # The elastic search and an index's coordinates are in single precision.
        assert_allclose(found, recorded, rtol=0, atol=1e-6 if case in WEIGHTED else 1e-4)


def assert_within_the_old_search(found, recorded, case):
    """The search behind format 1's answers ended up to 3% above today's on these shapes."""
    if case in METRICS:
        assert (found <= 1.005 * recorded).all()
    elif case == "ShapeIndex":
        # Columns: two searches' distances and indices, then the stored shapes. Near-ties may swap.
        assert_allclose(found[:, 12:], recorded[:, 12:], rtol=0, atol=1e-4)
        assert_allclose(found[:, [0, 3, 9]], recorded[:, [0, 3, 9]], rtol=0, atol=1e-4)
        found, recorded = (x[:, [1, 2, 6, 7, 8]] for x in (found, recorded))
    assert_allclose(found, recorded, rtol=0, atol=0.015)


@pytest.mark.parametrize("version", VERSIONS)
@pytest.mark.parametrize("case", SAVED)
def test_files_and_pickles_answer_as_they_did(case, version, tmp_path):
    pickled = pickle.loads((FOLDER / f"pickles.v{version}").read_bytes())[case]
    for loaded in sm.load(FOLDER / f"{case}.v{version}"), pickled:
        assert_answers_as_recorded(loaded, case, version)
        if case in METRICS:
            assert loaded == METRICS[case].replace(
                **SAMPLING_THEN.get(case, {}) if version < 3 else {}
            )
        elif version == 1:
            assert loaded.reading_["smooth"] == 0
        # Converted once, and not again.
        loaded.save(tmp_path / "again")
        assert_answers_as_recorded(sm.load(tmp_path / "again"), case, version)
        assert_answers_as_recorded(pickle.loads(pickle.dumps(loaded)), case, version)


@pytest.mark.parametrize("version", VERSIONS)
def test_pickled_results_and_shapes(version):
    old = pickle.loads((FOLDER / f"pickles.v{version}").read_bytes())
    shapes = sm.Shapes.concat([old["shapes"][:3], old["shapes"][3:]])
    assert (shapes.names, shapes.point_names) == (HOUSES.names, None)
    assert shapes.metadata["storeys"].tolist() == [1, 2] * 4
    plain = sm.ProcrustesMetric()
    assert old["alignment"].distance == pytest.approx(plain.distance(HOUSES[0], HOUSES[1]))
    assert_allclose(old["mean"].aligned, plain.mean(HOUSES).aligned, atol=1e-9)
    assert isinstance(old["path"], sm.StraightenedPath)
    assert isinstance(old["test"], sm.PermutationTest)
    assert old["functions"] == [sm.read, sm.estimate_missing, sm.facial_curves, sm.permutation_test]
    assert old["unfitted"].fit(HOUSES).score(HOUSES) > 0.5


@pytest.mark.parametrize("name", ["metric.stiffness", "options.stiffness", "stiffness"])
@pytest.mark.parametrize("case", ["ElasticMetric", "ShapeIndex", "NystromEmbedding", "ShapePCA"])
def test_a_parameter_that_is_not_known_is_refused(case, name, tmp_path):
    field = struct.pack(f"<I{len(name)}sIIq", len(name), name.encode(), 2, 0, 7)
    content = (FOLDER / f"{case}.v1").read_bytes()[:-8] + field + bytes(4)
    (tmp_path / "newer").write_bytes(content + struct.pack("<I", zlib.crc32(content)))
    with pytest.raises(ValueError, match=r"stiffness.*does not know: upgrade"):
        sm.load(tmp_path / "newer")


@pytest.fixture(scope="module")
def pickled_in_2():
    return pickle.loads((added.FOLDER / "pickles.v2").read_bytes())


@pytest.mark.parametrize("case", added.SAVED)
def test_what_format_2_added_answers_as_it_did(case, pickled_in_2, tmp_path):
    recorded = json.loads((added.FOLDER / "answers.json").read_text())[case]
    path = added.FOLDER / f"{case}.v2"
    for loaded in sm.load(path), sm.load(path, mmap=True), pickled_in_2[case]:
        loaded.save(tmp_path / "again")
        for one in loaded, sm.load(tmp_path / "again"), pickle.loads(pickle.dumps(loaded)):
            assert_allclose(added.answers(one), recorded, rtol=0, atol=1e-4)
        (tmp_path / "again").unlink()


def assert_are_the_fish(shapes, rows=slice(None)):
    fish = added.FISH[rows]
    assert (shapes.names, shapes.labels.tolist()) == (fish.names, fish.labels.tolist())
    assert shapes.point_names == added.POINT_NAMES
    assert shapes.links.tolist() == [[0, 1], [1, 2]]
    for name in "mass", "age", "adult":
        assert_array_equal(shapes.metadata[name], fish.metadata[name])
    assert [site or "" for site in shapes.metadata["site"]] == [
        site or "" for site in fish.metadata["site"]
    ]


def test_an_index_keeps_its_appended_and_removed_shapes(pickled_in_2):
    kept = [0, 1, 3, 4, 5, 6, 7, 8, 10, 11]
    for index in sm.load(added.FOLDER / "changed-index.v2"), pickled_in_2["changed-index"]:
        assert (len(index), index.removed_.tolist()) == (10, [2, 9])
        assert (index.unit_, index.reading_["flip_y"]) == ("mm", True)
        stored = index.get_shapes(kept)
        assert_are_the_fish(stored, kept)
        assert stored.sources["source"].tolist() == [f"tank/{i}.tps" for i in kept]


@pytest.mark.parametrize("suffix", ["npz", "csv"])
def test_written_shapes_read_back(suffix):
    shapes = sm.read(added.FOLDER / f"fish.{suffix}")
    assert_are_the_fish(shapes)
    assert_allclose(shapes.to_array(), added.FISH.to_array())


def test_pickled_results_of_format_2(pickled_in_2):
    old, plain = pickled_in_2, sm.ProcrustesMetric()
    assert_are_the_fish(old["shapes"])
    assert_are_the_fish(old["mean"].aligned)
    assert_are_the_fish(old["slid"])
    assert old["slid"].curves.tolist() == [[0, 1, 2]]
    again = sm.slide_landmarks(added.FISH, reference=old["slid"], criterion="procrustes")
    assert plain.distance(again[0], old["slid"][0]) < 1e-3
    assert old["symmetry"].table.index.tolist()[:2] == ["individual", "side"]
    assert len(old["symmetry"].symmetric) == 6
    for case, statistic in ("pls", "r"), ("modularity", "cr"), ("signal", "k"):
        row = old[case].table.iloc[0]
        assert (row[statistic], row["p"]) == (getattr(old[case], statistic), old[case].p)
    assert old["phylogenetic-pca"].scores.index.tolist() == added.FISH.names[:6]
    assert old["functions"] == {name: getattr(sm, name) for name in old["functions"]}


def stored_models(without=None):
    """Every metric and estimator among the fixtures, from files and from pickles."""
    files = [*FOLDER.glob("*.v[0-9]"), *added.FOLDER.glob("*.v[0-9]")]
    models = [sm.load(path) for path in files if path.stem != "pickles"]
    for path in (path for path in files if path.stem == "pickles" and path.name != without):
        pickled = pickle.loads(path.read_bytes()).values()
        models += [one for one in pickled if hasattr(one, "get_params")]
    return models


def parameters_of(model):
    everything = model.get_params(deep=True).items()
    found = [(key, one) for key, one in everything if not hasattr(one, "get_params")]
    return {key: repr(one) for key, one in found if not key.endswith(("n_jobs", "progress"))}


@pytest.mark.parametrize("of_metrics", [False, True])
def test_stored_models_owe_nothing_to_todays_defaults(of_metrics, monkeypatch):
    """A parameter that is added fails this, until a migration says what old models get."""
    # Version 0.1 pickled a metric as a call of its constructor. The next test guards those.
    without = "pickles.v1" if of_metrics else None
    before = stored_models(without)
    expected = [parameters_of(model) for model in before]
    for cls in {type(model) for model in before if isinstance(model, sm.Metric) == of_metrics}:
        defaults = cls.__init__.__kwdefaults__ or {}
        for name in defaults.keys() - {"n_jobs", "progress"}:
            monkeypatch.setitem(defaults, name, "changed")
    assert "'changed'" in str(inspect.signature(sm.ElasticMetric if of_metrics else sm.ShapeIndex))
    assert [parameters_of(model) for model in stored_models(without)] == expected


def test_what_version_0_1_lacked_has_the_value_that_it_implied():
    pickled = pickle.loads((FOLDER / "pickles.v1").read_bytes())
    implied = {
        "ElasticMetric": {"sampling": "farthest", "effort": "normal"},
        "ShapeIndex": {"rough": False, "metric__sampling": "farthest"},
        "ShapeCVA": {"shrinkage": "identity"},
        "ShapeClassifier": {"use_size": False},
    }
    for case, expected in implied.items():
        for model in pickled[case], sm.load(FOLDER / f"{case}.v1"):
            assert {name: model.get_params(deep=True)[name] for name in expected} == expected


def test_a_pickled_constructor_call_gives_a_metric_of_today_with_the_sampling_of_then(pickled_in_2):
    old = pickle.loads((FOLDER / "pickles.v1").read_bytes())["ElasticMetric"]
    assert type(old) is sm.ElasticMetric
    assert isinstance(old, pickled_in_2["functions"]["ElasticMetric"])
    assert pickle.loads(pickle.dumps(old)).sampling == "farthest"
    assert pickle.loads(pickle.dumps(partial(sm.ElasticMetric, closed=True)))().sampling == "steady"


def test_queries_are_read_with_the_defaults_that_stored_shapes_were_read_with(pickled_in_2):
    pickled_in_1 = pickle.loads((FOLDER / "pickles.v1").read_bytes())
    readings = [old["shapes"].reading for old in (pickled_in_1, pickled_in_2)]
    readings += [getattr(model, "reading_", {}) for model in stored_models()]
    readings = [reading for reading in readings if "smooth" in reading]
    assert len(readings) > 20
    for reading in readings:
        assert reading.keys() == Options().recorded.keys()
        assert (reading["partial_curves"], reading["n_curves"]) == (False, 40)


def test_a_kernel_classifier_with_an_embedding_inside():
    recorded = np.load(EMBEDDED / "answers.npz")
    pickled = pickle.loads((EMBEDDED / "classifier.pickle").read_bytes())
    for model in sm.load(EMBEDDED / "classifier.v2"), pickled:
        assert model._embedding is not None
        assert_allclose(model.predict_proba(recorded["shapes"]), recorded["answers"], atol=1e-6)


def answer_of_release(case, model, shared):
    """The call whose result each release recorded."""
    if case == "face_index":
        return model.search(np.load(shared / "released/1a4db09/faces.npy"), 3)[0]
    if case == "elastic" or case.startswith(("leaf", "living", "rough")):
        with np.load(shared / "data/swedish_leaves.npz") as file:
            leaves = np.split(file["points"], file["offsets"][1:-1])
        X = [leaf[::2] for leaf in leaves[::225]]
    else:
        X = np.load(shared / "data/apes.npz")["landmarks"][1::20]
    if case.endswith("index"):
        return model.search(X, 3, where={"site": [0, 1]} if case == "living_index" else None)[0]
    if case in ("elastic", "weighted", "learner"):
        return getattr(model, "metric_", model).pairwise(X)
    if case == "classifier":
        return model.kneighbors(X)[0]
    return model.predict_proba(X) if case in ("cva", "kernel") else model.transform(X)


@pytest.mark.parametrize("release", ["bbe89b8", "1a4db09"])
def test_what_the_releases_made_of_real_data(release, shared):
    folder = shared / "released" / release
    if not folder.is_dir():
        pytest.skip("needs the files that the releases saved")
    recorded = json.loads((folder / "answers.json").read_text())
    paths = [*folder.glob("*.saved"), *folder.glob("*.pickle")]
    assert len(paths) == 2 * len(recorded.keys() - {"calls"})
    for path in paths:
        model = sm.load(path) if path.suffix == ".saved" else pickle.loads(path.read_bytes())
        # The first release's elastic search ended at other alignments, which moves scores most.
        older_search = release == "bbe89b8" and path.stem.startswith(("elastic", "leaf"))
        found = answer_of_release(path.stem, model, shared)
        tolerance = 0.035 if older_search else 1e-5
        assert_allclose(found, recorded[path.stem], rtol=0, atol=tolerance, err_msg=path.name)


@pytest.mark.parametrize("case", added_in_3.SAVED)
def test_what_format_3_added_answers_as_it_did(case):
    recorded = json.loads((added_in_3.FOLDER / "answers.json").read_text())[case]
    pickled = pickle.loads((added_in_3.FOLDER / "pickles.v3").read_bytes())
    for loaded in sm.load(added_in_3.FOLDER / f"{case}.v3"), pickled[case]:
        assert_allclose(added_in_3.answers(case, loaded), recorded, rtol=0, atol=1e-4)


@pytest.mark.parametrize("case", origins.SAVED)
def test_a_model_of_format_3_takes_new_shapes_as_it_did(case):
    recorded = json.loads((origins.FOLDER / "answers.json").read_text())[case]
    pickled = pickle.loads((origins.FOLDER / "pickles.v3").read_bytes())
    mirrored = origins.QUERIES * [1, -1]
    y_down = sm.Shapes(mirrored, sources={"pixel_height": [-1.0] * 3}, reading={"flip_y": False})
    for loaded in sm.load(origins.FOLDER / f"{case}.v3"), pickled[case]:
        assert_allclose(origins.answers(case, loaded), recorded, rtol=0, atol=1e-4)
        with pytest.warns(UserWarning, match="y was negated"):
            assert_allclose(origins.answers(case, loaded, y_down), recorded, rtol=0, atol=1e-4)
        with pytest.raises(ValueError, match="mirror images"):
            origins.answers(case, loaded, mirrored)


def test_a_pickled_model_of_format_3_still_predicts():
    model = pickle.loads((added_in_3.FOLDER / "pickles.v3").read_bytes())["model"]
    (lake,) = model.predict({"label": ["lake"]})
    plain = sm.ProcrustesMetric()
    assert plain.distance(lake, plain.mean(added.FISH[::2]).points) < 1e-3
