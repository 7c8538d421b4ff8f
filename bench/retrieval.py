"""The retrieval experiments of Tabia et al., on outlines in random poses from random start points.

python bench/retrieval.py DATA                  MPEG-7
python bench/retrieval.py DATA --set leaves     Swedish leaves
python bench/retrieval.py DATA --seeds 5        diffusion alone, with other references and poses
python bench/retrieval.py                       letters, which need no data
"""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
from common import Row, parser, report
from matplotlib import pyplot
from outlines import posed
from scipy.spatial.distance import cdist

import shapemetric
from shapemetric.support.arrays import FloatArray, IntArray

REFERENCES = 8, 16, 32, 64, 128, 256
COMPONENTS = 4, 8, 16, 32, 64
PUBLISHED = {
    "mpeg7": {
        "shape context": 76.51,
        "inner-distance shape context": 85.40,
        "graph transduction": 91.61,
        "diffusion on other distances": 100.0,
    }
}


@dataclass
class Task:
    """Without a split, each query is in the collection; only the bullseye counts it as a hit."""

    metric: shapemetric.Metric
    collection: shapemetric.Shapes
    queries: shapemetric.Shapes

    @property
    def split(self) -> bool:
        return self.queries is not self.collection

    @property
    def class_size(self) -> int:
        return len(self.collection) // len(set(self.collection.labels))

    def others(self, ranking: IntArray) -> IntArray:
        if self.split:
            return ranking
        itself = ranking == np.arange(len(ranking))[:, None]
        return np.take_along_axis(ranking, np.argsort(itself, axis=1, kind="stable"), 1)[:, :-1]

    def scores(self, ranking: IntArray, exact: FloatArray) -> Row:
        others = self.others(ranking)
        relevant = self.collection.labels[others] == self.queries.labels[:, None]
        top = self.collection.labels[ranking[:, : 2 * self.class_size]]
        precision = np.cumsum(relevant, axis=1) / np.arange(1, relevant.shape[1] + 1)
        tenth = np.sort(exact, axis=1)[:, [9 if self.split else 10]]
        shares = {
            "bullseye": np.sum(top == self.queries.labels[:, None], axis=1) / self.class_size,
            "1-NN": relevant[:, 0],
            "mAP": np.sum(precision * relevant, axis=1) / relevant.sum(axis=1),
            "exact top 10": np.take_along_axis(exact, others[:, :10], axis=1) <= tenth + 1e-9,
        }
        return {name: round(100 * float(np.mean(share)), 1) for name, share in shares.items()}


def load(folder: Path | None, name: str, seed: int = 0) -> Task:
    metric = shapemetric.ElasticMetric(closed=True, reflection=name == "mpeg7")
    if folder is None:
        shapes = posed(shapemetric.datasets.make_letters(), seed)
    elif name == "mpeg7":
        shapes = posed(shapemetric.read(folder / "mpeg7.npz"), seed)
    else:
        shapes = posed(shapemetric.read(folder / "swedish_leaves.npz"), seed)
        training = np.zeros(len(shapes), dtype=bool)
        for label in set(shapes.labels):
            training[np.flatnonzero(shapes.labels == label)[:25]] = True
        return Task(metric, shapes[training], shapes[~training])
    return Task(metric, shapes, shapes)


def ranked(distances: FloatArray) -> IntArray:
    return np.argsort(distances, axis=1, kind="stable")


def followed_by(head: IntArray, ranking: IntArray) -> IntArray:
    """Each row of ``head``, and then the rest of that row of ``ranking``."""
    rows = zip(head, ranking, strict=True)
    return np.array([np.concatenate([first, rest[~np.isin(rest, first)]]) for first, rest in rows])


def coordinates(task: Task, **options: object) -> tuple[FloatArray, FloatArray]:
    embedding = shapemetric.NystromEmbedding(task.metric, random_state=0, **options)
    collection = embedding.fit_transform(task.collection)
    return embedding.transform(task.queries) if task.split else collection, collection


def diffused(task: Task, index: shapemetric.ShapeIndex, k: int) -> IntArray:
    # A query in the collection is its own nearest shape, so its diffusion needs no re-ranking.
    return index.search(task.queries, k, rerank="auto" if task.split else 0, diffusion=True)[1]


def with_seed(task: Task, seed: int) -> Row:
    """Diffusion's bullseye, and how the distances of rerank=0 compare with the metric's."""
    index = shapemetric.ShapeIndex(task.metric, random_state=seed).fit(task.collection)
    top = task.collection.labels[diffused(task, index, 2 * task.class_size)]
    queries = task.queries[::20]
    ratios = [
        estimates[1:] / task.metric.pairwise([query], task.collection[hits[1:]])[0].clip(1e-9)
        for query, estimates, hits in zip(
            queries, *index.search(queries, 11, rerank=0), strict=True
        )
    ]
    return {
        "seed": seed,
        "diffused bullseye": 200 * np.mean(top == task.queries.labels[:, None]),
        "rerank=0 / exact, median": np.median(ratios),
    }


def methods(task: Task, exact: FloatArray, default: IntArray) -> list[Row]:
    index = shapemetric.ShapeIndex(task.metric, random_state=0).fit(task.collection)
    head = index.search(task.queries, 11)[1]
    rankings = {
        "exact metric": ranked(exact),
        "embedding": default,
        "embedding, rough=True": ranked(cdist(*coordinates(task, rough=True))),
        "re-ranked, k=11": followed_by(head, default),
        "diffused": followed_by(diffused(task, index, 8 * task.class_size), default),
    }
    return [{"method": name, **task.scores(order, exact)} for name, order in rankings.items()]


def draw(tables: dict[str, list[Row]], score: str, path: Path) -> None:
    figure, axes = pyplot.subplots(1, 2, figsize=(9, 3.6), sharey=True, layout="constrained")
    levels = {row["method"]: row[score] for row in tables["methods"]}
    for ax, what in zip(axes, ("references", "components"), strict=True):
        counts = [row[what] for row in tables[what]]
        ax.semilogx(counts, [row[score] for row in tables[what]], "o-", label="embedding")
        for name, style in ("exact metric", "--"), ("diffused", ":"):
            ax.axhline(levels[name], color="black", linestyle=style, label=name)
        ax.set_xticks(counts, counts)
        ax.minorticks_off()
        ax.set_xlabel(what)
    for row in tables.get("published", []):
        axes[1].axhline(row[score], color="grey", linewidth=0.6)
        axes[1].text(COMPONENTS[0], row[score], row["method"], size=7, color="grey", va="top")
    axes[0].set_ylabel(f"{score}, %")
    axes[0].legend()
    figure.savefig(path, dpi=150)


def main() -> None:
    options = parser(__doc__)
    options.add_argument("--set", choices=["mpeg7", "leaves"], default="mpeg7")
    options.add_argument("--seeds", type=int, metavar="N")
    arguments = options.parse_args()
    name = arguments.set if arguments.data else "letters"
    if arguments.seeds:
        rows = [with_seed(load(arguments.data, name, i), i) for i in range(arguments.seeds)]
        return report(f"retrieval-{name}-seeds", {"seeds": rows}, arguments.output)
    task = load(arguments.data, name)
    exact = task.metric.pairwise(task.queries, task.collection if task.split else None)

    embeddings = {count: coordinates(task, n_references=count) for count in REFERENCES}
    queries, collection = embeddings[128]
    tables = {
        "methods": methods(task, exact, ranked(cdist(queries, collection))),
        "references": [
            {"references": count, **task.scores(ranked(cdist(*pair)), exact)}
            for count, pair in embeddings.items()
        ],
        "components": [
            {
                "components": c,
                **task.scores(ranked(cdist(queries[:, :c], collection[:, :c])), exact),
            }
            for c in COMPONENTS
        ],
    }
    if name in PUBLISHED:
        tables["published"] = [{"method": k, "bullseye": v} for k, v in PUBLISHED[name].items()]
    report(f"retrieval-{name}", tables, arguments.output)
    draw(tables, "1-NN" if task.split else "bullseye", arguments.output / f"retrieval-{name}.png")


if __name__ == "__main__":
    main()
