"""The elastic distance against fdasrsf: speed, accuracy, kernels, threads and resolution."""

import json
import os
import subprocess
import sys
import tempfile
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path
from time import perf_counter

import common
import numpy as np
from common import Row
from threadpoolctl import threadpool_limits

from shapemetric import ElasticMetric, _core
from shapemetric.datasets import make_letters
from shapemetric.support.arrays import FloatArray


class Pairs:
    """Pairs of curves of 100 equal segments, and their exhaustive distances where known."""

    def __init__(self, data: Path | None, closed: bool, dim: int) -> None:
        rng = np.random.default_rng(0)
        self.closed, self.name = closed, f"{'closed' if closed else 'open'}, {dim}D"
        self.exhaustive: FloatArray | None = None
        if data:
            arrays, kind = np.load(data / "elastic_pairs.npz"), "closed" if closed else "open"
            sides = arrays[f"{kind}_a"], arrays[f"{kind}_b"]
            self.exhaustive = arrays[f"{kind}_distance"]
        else:
            letters, metric = make_letters(), ElasticMetric(closed=closed)
            chosen = (letters[int(i)] for i in rng.permutation(len(letters))[:300])
            curves = np.stack([metric.align(x, x).reference[: 101 - closed] for x in chosen])
            sides = curves[:150], curves[150:]
        padding = (0, 0), (0, dim - 2)
        self.a, self.b = (
            np.stack([np.pad(x, padding) @ common.random_rotation(dim, rng) for x in side])
            for side in sides
        )

    def excess(self, metric: ElasticMetric) -> FloatArray | None:
        """Per cent above the exhaustive search in the plane."""
        if self.exhaustive is None:
            return None
        found = np.array(list(map(metric.distance, self.a, self.b)))
        return 100 * (found / self.exhaustive - 1)


def seconds_per_pair(metric: ElasticMetric, curves: FloatArray) -> float:
    work = partial(metric.pairwise, curves, n_jobs=1)
    return common.best_time(work) / (len(curves) * (len(curves) - 1) / 2)


def peer_default(a: FloatArray, b: FloatArray, closed: bool) -> float:
    from fdasrsf.curve_functions import elastic_distance_curve

    return float(elastic_distance_curve(a.T.copy(), b.T.copy(), closed=int(closed))[0])


def peer_lean(a: FloatArray, b: FloatArray, closed: bool, one_start: bool = False) -> float:
    """fdasrsf's solver with its smallest useful steps, and as little Python as possible.

    It runs from its usual 26 start points, or from the one whose rigid match is best.
    """
    from fdasrsf import curve_functions as peer
    from optimum_reparamN2 import coptimum_reparam_curve

    qa, qb = (peer.curve_to_q(x.T.copy())[0] for x in (a, b))
    starts = list(range(0, 104, 4)) if closed else [0]
    if closed and one_start:
        spectra = np.fft.rfft(qa).conj()[:, None] * np.fft.rfft(qb)
        covariances = np.fft.irfft(spectra, len(a)).transpose(2, 0, 1)
        singular = np.linalg.svd(covariances, compute_uv=False)
        singular[:, -1] *= np.sign(np.linalg.det(covariances))
        starts = [int(singular.sum(axis=1).argmax())]
    time, best = np.linspace(0, 1, len(a)), -1.0
    for start in starts:
        turned = np.ascontiguousarray(peer.find_best_rotation(qa, np.roll(qb, -start, axis=1))[0])
        warp = coptimum_reparam_curve(np.ascontiguousarray(qa), time, turned, 0.0, nbhd_dim=3)
        warped = np.stack([np.interp(warp, time, row) for row in turned])
        warped *= np.sqrt(np.gradient(warp))
        best = max(best, np.sum(qa * warped) / np.linalg.norm(qa) / np.linalg.norm(warped))
    return float(np.arccos(min(best, 1)))


def against_peer(pairs: Pairs, count: int) -> list[Row]:
    """Each peer pair is timed next to our matrix, so that both meet the same load."""
    metric = ElasticMetric(closed=pairs.closed)
    rows = []
    peers: dict[str, Callable[[FloatArray, FloatArray, bool], float]]
    peers = {"default": peer_default, "nbhd_dim=3": peer_lean}
    if pairs.closed:
        peers["nbhd_dim=3, one start"] = partial(peer_lean, one_start=True)
    for name, peer in peers.items():
        ours, theirs, found = [], [], []
        # The lean uses are quick enough for a fair sample of their accuracy.
        sample = count if peer is peer_default else 3 * count
        for index in np.linspace(0, len(pairs.a) - 1, sample).astype(int):
            a, b = pairs.a[index], pairs.b[index]
            with threadpool_limits(1):
                start = perf_counter()
                distance = peer(a, b, pairs.closed)
                theirs.append(perf_counter() - start)
            ours.append(seconds_per_pair(metric, pairs.a[::5][:30]))
            found.append(100 * (distance / metric.distance(a, b) - 1))
        rows.append(
            {
                "case": pairs.name,
                "fdasrsf": name,
                "ours, us": 1e6 * np.median(ours),
                "theirs, ms": 1e3 * np.median(theirs),
                "ratio": np.median(theirs) / np.median(ours),
                "theirs against ours, %": f"{min(found):+.0f} to {max(found):+.0f}",
                "on average, %": np.mean(found),
            }
        )
    return rows


def accuracy(pairs: Pairs) -> Row:
    metric = ElasticMetric(closed=pairs.closed)
    mirrored = ElasticMetric(closed=pairs.closed, reflection=True)
    thorough = ElasticMetric(closed=pairs.closed, effort="thorough")
    curves = pairs.a[::3][:50]

    def two_calls() -> None:
        """What the machine gives two threads that share nothing."""
        with ThreadPoolExecutor(2) as pool:
            list(pool.map(partial(metric.pairwise, n_jobs=1), [curves, curves]))

    runs = [
        partial(metric.pairwise, curves, n_jobs=1),
        partial(mirrored.pairwise, curves, n_jobs=1),
        partial(metric.pairwise, curves, n_jobs=2),
        two_calls,
    ]
    # In turns, so that a slow spell of the machine falls on all alike.
    times = [[common.best_time(run, repeats=1, threads=2) for run in runs] for _ in range(5)]
    one, reflected, shared, apart = np.min(times, axis=0)
    row = {
        "case": pairs.name,
        "reflection costs": reflected / one,
        "thorough costs": seconds_per_pair(thorough, curves[::3])
        / seconds_per_pair(metric, curves[::3]),
        "two threads gain": one / shared,
        "two separate calls gain": 2 * one / apart,
    }
    if (excess := pairs.excess(metric)) is not None:
        # In space a planar curve can be turned over. Those gains must not hide the losses.
        excess = excess.clip(0)
        row |= {"mean excess, %": excess.mean(), "99th percentile, %": np.quantile(excess, 0.99)}
    return row


def time_kernel(name: str, curves: FloatArray) -> Row:
    """The kernel is chosen once a process, so each gets its own."""
    code = (
        "import json, sys, numpy, elastic, shapemetric; x = numpy.load(sys.argv[1]);"
        "m = shapemetric.ElasticMetric(closed=True);"
        "print(json.dumps([elastic.seconds_per_pair(m, x), m.pairwise(x).tolist()]))"
    )
    with tempfile.TemporaryDirectory() as folder:
        np.save(path := Path(folder) / "curves.npy", curves)
        env = {**os.environ, "SHAPEMETRIC_KERNEL": name}
        command = [sys.executable, "-c", code, path]
        output = subprocess.check_output(command, env=env, cwd=Path(__file__).parent)
    seconds, matrix = json.loads(output)
    differences = np.abs(ElasticMetric(closed=True).pairwise(curves) - matrix)
    return {
        "kernel": name,
        "us per pair": 1e6 * seconds,
        "pairs that differ, %": 100 * np.mean(differences > 1e-12),
        "largest difference": differences.max(),
    }


def main() -> None:
    parser = common.parser(__doc__)
    parser.add_argument("--pairs", type=int, default=5, help="pairs that fdasrsf is timed on")
    arguments = parser.parse_args()
    cases = [Pairs(arguments.data, closed, dim) for dim in (2, 3) for closed in (True, False)]
    outlines = cases[0].a[::5]
    tables = {
        "against fdasrsf": [row for case in cases for row in against_peer(case, arguments.pairs)],
        "accuracy and options": [accuracy(case) for case in cases],
        "kernels": [time_kernel(name, outlines) for name in _core.curves.kernel_names()],
        "resolution": [
            {
                "segments": n,
                "us per pair": 1e6
                * seconds_per_pair(ElasticMetric(closed=True, resolution=n), outlines),
            }
            for n in (25, 50, 100, 200, 500, 1000)
        ],
    }
    common.report("elastic", tables, arguments.output)


if __name__ == "__main__":
    main()
