"""Promises that hold for every metric and estimator."""

import multiprocessing
import signal
import subprocess
import sys
import threading
import time

import joblib
import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from threadpoolctl import threadpool_limits

import shapemetric
from bench.long_calls import MANY_SHAPES
from shapemetric import (
    CustomMetric,
    ElasticMetric,
    NystromEmbedding,
    ProcrustesMetric,
    ProcrustesMetricLearner,
    ShapeClassifier,
    ShapeCVA,
    ShapeIndex,
    ShapePCA,
)
from shapemetric.cli import main
from tests.families import FAMILIES, WITH_MEANS


def has_means(metric):
    return any(metric == family.metric for family in WITH_MEANS.values())


def fitted(metric, X, y, n_jobs=1):
    """Every estimator that takes this metric."""
    estimators = {
        "embedding": NystromEmbedding(metric, n_references=4, random_state=0),
        "index": ShapeIndex(metric, n_references=4, random_state=0),
        "neighbors": ShapeClassifier(metric, n_neighbors=3),
        "pca": ShapePCA(metric, n_components=2),
    }
    if has_means(metric):
        estimators["nearest mean"] = ShapeClassifier(metric, rule="mean")
        estimators["cva"] = ShapeCVA(metric)
    if isinstance(metric, ProcrustesMetric):
        estimators["learner"] = ProcrustesMetricLearner()
    return {name: e.set_params(n_jobs=n_jobs).fit(X, y) for name, e in estimators.items()}


def answers(metric, estimators, X, n_jobs=1):
    """What the metric and the estimators say about some shapes."""
    results = {
        "distance": metric.distance(X[0], X[1]),
        "pairwise": metric.pairwise(X, n_jobs=n_jobs),
    }
    if not isinstance(metric, CustomMetric):
        aligned = metric.align(X[0], X[1])
        results["align"] = (aligned[0] if isinstance(aligned, list) else aligned).rotation
    if has_means(metric):
        results["geodesic"] = metric.geodesic(X[0], X[1], steps=3)
        results["mean"] = metric.mean(X, n_jobs=n_jobs).variance
    for name, estimator in estimators.items():
        if name == "index":
            results["search"], results["hits"] = estimator.search(X, k=3)
        for method in ("transform", "predict", "predict_proba"):
            if hasattr(estimator, method):
                results[f"{name}.{method}"] = getattr(estimator, method)(X)
    return results


def use_everything(name, move=lambda shapes: shapes, n_jobs=1):
    family = FAMILIES[name]
    X, y = family.sample(10)
    estimators = fitted(family.metric, move(X), y, n_jobs)
    return answers(family.metric, estimators, move(family.shapes(4, seed=1)), n_jobs)


def assert_same(actual, expected, tolerance=0):
    assert actual.keys() == expected.keys()
    for key in expected:
        assert np.isfinite(actual[key]).all(), key
        assert_allclose(actual[key], expected[key], rtol=0, atol=tolerance, err_msg=key)


def run_python(code):
    result = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True)
    assert result.returncode == 0, result.stderr
    return result.stdout


# Ctrl-C. These count CPU time, which a busy machine does not stretch, and allow plenty of it.
# bench/interrupt.py measures the half second.


def assert_interruptible(call, after=0.15):
    due, over = time.process_time() + after, threading.Event()

    def press():
        while not over.wait(0.01):
            if time.process_time() > due:
                return signal.raise_signal(signal.SIGINT)

    previous = signal.signal(signal.SIGINT, signal.default_int_handler)
    finger = threading.Thread(target=press)
    finger.start()
    try:
        with pytest.raises(KeyboardInterrupt):
            call()
    finally:
        over.set()
        finger.join()
        signal.signal(signal.SIGINT, previous)
    assert time.process_time() - due < 2


@pytest.mark.parametrize("name", MANY_SHAPES)
def test_ctrl_c_ends_a_long_call(name):
    with threadpool_limits(2):
        assert_interruptible(MANY_SHAPES[name]())


def test_ctrl_c_ends_a_call_on_one_thread():
    call = MANY_SHAPES["pairwise, elastic"]()
    assert_interruptible(lambda: call(n_jobs=1))


def test_an_interrupted_add_leaves_the_index_as_it_was():
    add = MANY_SHAPES["index.add"]()
    index, queries = add.func.__self__, add.args[0][:1]
    size, hits = len(index), index.search(queries, k=2)
    with threadpool_limits(2):
        assert_interruptible(add)
    assert len(index) == size
    assert_array_equal(index.search(queries, k=2), hits)


# Other processes.


def use_threads():
    """Every family, and a matrix that is large enough to start a team of threads."""
    results = {(n, k): v for n in FAMILIES for k, v in use_everything(n, n_jobs=2).items()}
    matrix = ElasticMetric(closed=True).pairwise(FAMILIES["closed"].shapes(24), n_jobs=2)
    return results | {"team": matrix}


@pytest.mark.skipif("fork" not in multiprocessing.get_all_start_methods(), reason="needs fork")
@pytest.mark.filterwarnings("ignore:.*use of fork.*:DeprecationWarning")
def test_use_then_fork_then_use():
    before = use_threads()
    with multiprocessing.get_context("fork").Pool(1) as pool:
        assert_same(pool.apply_async(use_threads).get(timeout=120), before)
    assert_same(use_threads(), before)


@pytest.mark.parametrize("backend", ["loky", "threading"])
def test_joblib_workers_use_fitted_estimators(backend):
    jobs = [
        (family.metric, fitted(family.metric, *family.sample(10)), family.shapes(4, seed=1))
        for family in FAMILIES.values()
    ]
    results = joblib.Parallel(2, backend=backend)(joblib.delayed(answers)(*job, 2) for job in jobs)
    for result, job in zip(results, jobs, strict=True):
        assert_same(result, answers(*job))


def test_joblib_workers_fit_on_memory_maps():
    family = FAMILIES["landmarks"]
    X, y = family.sample(10)
    (there,) = joblib.Parallel(2, max_nbytes=0)([joblib.delayed(fitted)(family.metric, X, y)])
    here = fitted(family.metric, X, y)
    assert_same(answers(family.metric, there, X), answers(family.metric, here, X))


# Impossible sizes.

CURVES, LABELS = FAMILIES["closed"].sample(6)
ELASTIC, PLAIN = FAMILIES["closed"].metric, ProcrustesMetric()


def triangles(count):
    return np.broadcast_to([[0.0, 0], [1, 0], [0, 1]], (count, 3, 2))


def many_landmarks():
    return np.random.default_rng(0).normal(size=(4, 200_000, 2)), [0, 0, 1, 1]


IMPOSSIBLE = {
    "resolution": (lambda: ElasticMetric(closed=True, resolution=10**9), "3 to 10000"),
    "steps": (lambda: ELASTIC.geodesic(*CURVES[:2], steps=10**9), "2 to 10000"),
    "matrix": (lambda: PLAIN.pairwise(triangles(10**6)), "8000.0 GB"),
    "two collections": (lambda: ELASTIC.pairwise(triangles(10**6), triangles(10**6)), "8000.0 GB"),
    "prepared shapes": (
        lambda: ElasticMetric(closed=True, resolution=10_000).mean(triangles(2 * 10**6)),
        "GB",
    ),
    "a view of more shapes than fit": (lambda: PLAIN.pairwise(triangles(10**12)), "GB"),
    "weights": (lambda: ProcrustesMetric(np.ones(10**6)), "4000"),
    "learner": (lambda: ProcrustesMetricLearner().fit(*many_landmarks()), r"\d landmarks"),
    "references": (
        lambda: NystromEmbedding(PLAIN, n_references=10**5).fit(triangles(10**5)),
        "4096",
    ),
    "index references": (
        lambda: ShapeIndex(PLAIN, n_references=10**5).fit(triangles(10**5)),
        "4096",
    ),
    "hits": (lambda: ShapeIndex(PLAIN).fit(triangles(3)).search(triangles(1000), 2**31 - 1), "GB"),
    "neighbours": (
        lambda: ShapeClassifier(PLAIN, n_neighbors=10**12).fit(CURVES, LABELS),
        "n_neighbors",
    ),
    "components": (lambda: ShapePCA(PLAIN, n_components=10**12).fit(CURVES), "n_components"),
    "permutations": (
        lambda: shapemetric.permutation_test(PLAIN, CURVES, LABELS, n_permutations=10**12),
        "n_permutations",
    ),
}


@pytest.mark.parametrize("name", IMPOSSIBLE)
def test_an_impossible_size_is_refused_with_its_limit(name):
    """Trying to allocate would end in a MemoryError instead."""
    call, limit = IMPOSSIBLE[name]
    with pytest.raises(ValueError, match=limit):
        call()


# Coordinates of any size, anywhere.


@pytest.mark.parametrize("name", FAMILIES)
@pytest.mark.parametrize("scale", [1e-12, 1e12])
def test_the_unit_of_length_does_not_matter(name, scale):
    assert_same(use_everything(name, lambda X: X * scale), use_everything(name), 1e-6)


@pytest.mark.parametrize("name", FAMILIES)
def test_shapes_of_all_sizes_mix(name):
    def resize(X):
        return (X.T * np.logspace(-12, 12, len(X))).T

    assert_same(use_everything(name, resize), use_everything(name), 1e-6)


@pytest.mark.parametrize("name", FAMILIES)
@pytest.mark.parametrize("offset", [1e6, -1e12])
def test_the_origin_does_not_matter(name, offset):
    # Adding the offset rounds the coordinates, so compare with the same rounded shapes.
    far = use_everything(name, lambda X: X + offset)
    assert_same(far, use_everything(name, lambda X: X + offset - offset), 1e-6)


# Dependencies.


@pytest.mark.parametrize(
    ("extra", "module", "arguments"),
    [
        ("mesh", "trimesh", ["face.stl"]),
        ("imagej", "roifile", ["cell.roi"]),
        ("svg", "svgelements", ["icon.svg"]),
        ("dask", "distributed", ["shapes.npy", "--closed", "--scheduler", "tcp://127.0.0.1:0"]),
    ],
)
def test_a_missing_extra_names_its_install_command(
    extra, module, arguments, tmp_path, monkeypatch, capsys
):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setitem(sys.modules, module, None)
    np.save("shapes.npy", CURVES)
    (tmp_path / "face.stl").write_text("solid\n")
    (tmp_path / "cell.roi").write_bytes(b"Iout")
    (tmp_path / "icon.svg").write_text("<svg/>")
    assert main(["distances", *arguments]) == 1
    (line,) = capsys.readouterr().err.splitlines()
    assert f'pip install "shapemetric[{extra}]"' in line


def test_another_extension_can_still_throw():
    run_python(
        "import contextlib, sys, shapemetric, matplotlib.ft2font\n"
        "with contextlib.suppress(RuntimeError):\n"
        "    matplotlib.ft2font.FT2Font(sys.executable)\n"
    )


def test_every_module_imports_without_the_extras():
    """But for the reader of drawings, which is imported only once its extra has been found."""
    run_python(
        "import importlib, pkgutil, sys\n"
        "extras = ['dask', 'distributed', 'roifile', 'svgelements', 'trimesh']\n"
        "sys.modules.update(dict.fromkeys(extras))\n"
        "import shapemetric\n"
        "for module in pkgutil.walk_packages(shapemetric.__path__, 'shapemetric.'):\n"
        "    if not module.name.endswith('__main__') and '.drawings.' not in module.name:\n"
        "        importlib.import_module(module.name)\n"
    )


def test_importing_loads_only_numpy_and_the_extension():
    loaded = run_python(
        "import sys, numpy\n"
        "before = set(sys.modules)\n"
        "import shapemetric\n"
        "shapemetric.ElasticMetric(closed=True).pairwise([[[0, 0], [1, 0], [0, 1]]] * 2)\n"
        "print(*set(sys.modules) - before)\n"
    ).split()
    assert "shapemetric._core" in loaded
    packages = {name.partition(".")[0] for name in loaded} - sys.stdlib_module_names
    assert packages <= {"numpy", "shapemetric"}
