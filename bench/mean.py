"""The Karcher mean of outlines against fdasrsf's karcher_mean, on one thread."""

import contextlib
import io

import common
import numpy as np
from common import Row

import shapemetric
from shapemetric import ElasticMetric
from shapemetric.datasets import make_letters
from shapemetric.support.arrays import FloatArray


def variance(metric: ElasticMetric, centre: FloatArray, outlines: FloatArray) -> float:
    return float(np.sum(metric.pairwise([centre], outlines) ** 2) / (len(outlines) - 1))


def compare(metric: ElasticMetric, outlines: FloatArray) -> list[Row]:
    from fdasrsf.curve_stats import fdacurve

    peer = fdacurve(outlines.transpose(2, 1, 0).copy(), mode="C", N=outlines.shape[1])
    with contextlib.redirect_stdout(io.StringIO()) as log:
        theirs = common.best_time(lambda: peer.karcher_mean(cores=1), repeats=1)
    ours = common.best_time(lambda: metric.mean(outlines, n_jobs=1), repeats=5)
    mean = metric.mean(outlines)
    return [
        {
            "mean": "shapemetric",
            "variance": mean.variance,
            "variance as it reports": mean.variance,
            "iterations": mean.iterations,
            "seconds": ours,
            "times ours": 1,
        },
        {
            "mean": "fdasrsf",
            "variance": variance(metric, peer.beta_mean.T, outlines),
            "variance as it reports": float(peer.qun.min() / (len(outlines) - 1)),
            "iterations": log.getvalue().count("updating step"),
            "seconds": theirs,
            "times ours": theirs / ours,
        },
        {"mean": "best member", "variance": min(variance(metric, x, outlines) for x in outlines)},
    ]


def main() -> None:
    parser = common.parser(__doc__)
    parser.add_argument("--shapes", type=int, default=20, help="outlines to average")
    parser.add_argument("--segments", type=int, default=32, help="segments of each outline")
    arguments = parser.parse_args()
    data, metric = arguments.data, ElasticMetric(closed=True, resolution=arguments.segments)
    shapes = shapemetric.read(data / "swedish_leaves.npz") if data else make_letters("S")
    rng = np.random.default_rng(0)
    posed = [common.randomise(x, rng, closed=True) for x in list(shapes)[: arguments.shapes]]
    # Both get the same resampled, anticlockwise outlines.
    outlines = np.stack([metric.align(x, x).reference for x in posed])
    title = f"{len(outlines)} outlines of {arguments.segments} segments"
    common.report("mean", {title: compare(metric, outlines)}, arguments.output)


if __name__ == "__main__":
    main()
