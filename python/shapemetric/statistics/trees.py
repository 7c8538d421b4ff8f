"""Newick trees, matched to a sample's species."""

import math
import os
import re
from collections import Counter
from collections.abc import Iterable
from itertools import islice
from pathlib import Path
from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

from shapemetric import _core
from shapemetric.io.newick import Nodes, parse_trees
from shapemetric.io.text import read_text
from shapemetric.shapes.columns import as_text
from shapemetric.support.notices import notify
from shapemetric.support.wording import counted, listing, natural_key, simplified

#: A Newick or Nexus file, or its text.
TreeSource: TypeAlias = str | os.PathLike[str]
#: How Newick and Nexus text starts or ends.
_TREE = re.compile(r"^\s*(?:[(\[]|#NEXUS)|;\s*$", re.IGNORECASE)
#: A branch of less than this share of the tree's height has no length.
_SHORTEST = 1e-9


class WholeTree:
    """A tree as it was read, before it is pruned to a sample."""

    def __init__(self, source: TreeSource) -> None:
        self.nodes = _read(source)
        self._tips = {simplified(self.nodes.labels[leaf]) for leaf in self.nodes.leaves()}

    def has_tips(self, names: Iterable[object]) -> NDArray[np.bool_]:
        return np.array([simplified(as_text(name)) in self._tips for name in names])


class Tree:
    """A tree that is pruned to ``species``. Node 0 is the root, and parents precede children."""

    def __init__(self, source: TreeSource | WholeTree, species: Iterable[object]) -> None:
        tree = source.nodes if isinstance(source, WholeTree) else _read(source)
        names = [as_text(name) for name in species]
        leaves = _match_leaves(tree, names)
        wanted = set(leaves)
        if others := [tree.labels[leaf] for leaf in tree.leaves() if leaf not in wanted]:
            tips = counted(len(others), "tip has no shape and is", "tips have no shape and are")
            notify(f"{tips} left out: {listing(others, 5)}")
        parents, lengths, places = _prune(tree, dict(zip(leaves, names, strict=True)))
        #: Each node's parent, -1 for the root, and each species' node.
        self.parents, self.tips = parents, [places[leaf] for leaf in leaves]
        self.lengths = np.array(lengths)
        #: The species, sorted by name. That order depends on neither the rows nor the tree's text.
        self.by_name = sorted(range(len(names)), key=lambda i: (natural_key(names[i]), names[i]))
        _check_distances(parents, lengths, dict(zip(self.tips, names, strict=True)))

    @property
    def native(self) -> _core.statistics.Phylogeny:
        """The core's tree. It cannot be pickled, so it is not kept."""
        return _core.statistics.Phylogeny(self.parents, self.lengths, self.tips)


def tree_text(source: TreeSource, encoding: str | None = None) -> str:
    """The text of a file, or ``source`` itself if it already is a tree's text."""
    if not isinstance(source, str | os.PathLike):
        raise ValueError(f"tree must be a Newick file or text, not {type(source).__name__}")
    is_text = isinstance(source, str) and not os.path.exists(source) and _TREE.search(source)
    return str(source) if is_text else read_text(Path(source), encoding)


def _read(source: TreeSource) -> Nodes:
    text = tree_text(source)
    where = "the tree" if text == source else source
    try:
        trees = list(islice(parse_trees(text), 2))
    except ValueError as error:
        raise ValueError(f"cannot read {where}: {error}") from None
    if len(trees) != 1:
        found = "2 trees or more" if trees else "no tree"
        raise ValueError(f"{where} holds {found}, where one is needed")
    if trees[0].is_marked_unrooted:
        raise ValueError(
            f"{where} is marked unrooted, [&U], and every result depends on the root: root it on "
            "an outgroup, or change the mark to [&R] if its first node is the root"
        )
    return trees[0]


def _prune(tree: Nodes, species: dict[int, str]) -> tuple[list[int], list[float], dict[int, int]]:
    """The parents and branch lengths of the tree of these leaves alone, and the nodes' new places.

    A node that is left with one child is passed over, so the root is the species' last ancestor.
    """
    below, children = dict(species), Counter[int]()  # a species below each node that has any
    for node in reversed(range(1, len(tree.parents))):
        if node in below:
            below[tree.parents[node]] = below[node]
            children[tree.parents[node]] += 1
    parents: list[int] = []
    lengths: list[float] = []
    places: dict[int, int] = {}
    #: The nearest node that is kept at or above each node, and the way down from it.
    above = {-1: (-1, 0.0)}
    for node in sorted(below):
        parent, length = above[tree.parents[node]]
        own = tree.lengths[node] if parent >= 0 else 0.0
        if not 0 <= own < math.inf:
            which = "the branch of" if node in species else "a branch above"
            fault = "a negative or infinite length" if own < 0 or own > 0 else "no length"
            raise ValueError(f"in the tree, {which} '{below[node]}' has {fault}")
        if children[node] == 1:
            above[node] = parent, length + own
        else:
            places[node], above[node] = len(parents), (len(parents), 0.0)
            parents.append(parent)
            lengths.append(length + own)
    return parents, lengths, places


def _check_distances(parents: list[int], lengths: list[float], species: dict[int, str]) -> None:
    """Two species at one point of the tree could not differ at all."""
    heights, points = [0.0], [0]
    for node in range(1, len(parents)):
        heights.append(heights[parents[node]] + lengths[node])
    least = _SHORTEST * max(heights)
    for node in range(1, len(parents)):
        points.append(node if lengths[node] > least else points[parents[node]])
    taken = {0: "the root"}
    for tip, name in species.items():
        if points[tip] in taken:
            raise ValueError(
                f"in the tree, '{name}' is at distance 0 from {taken[points[tip]]}: give it a "
                "branch, or leave it out"
            )
        taken[points[tip]] = f"'{name}'"


def _match_leaves(tree: Nodes, names: list[str]) -> list[int]:
    """Each name's leaf. Letter case, spaces and underscores count only if they must."""
    if repeated := [name for name, count in Counter(names).items() if count > 1]:
        raise ValueError(
            f"a tree takes one shape per species, but there are several of {listing(repeated)}: "
            "use each species' mean"
        )
    leaves = tree.leaves()
    labels = [tree.labels[leaf] for leaf in leaves]
    if twice := [label for label, count in Counter(labels).items() if label and count > 1]:
        raise ValueError(f"the tree has several tips called {listing(twice)}")
    counts = Counter(map(simplified, labels)) | Counter(map(simplified, names))

    def spell(name: str) -> str:
        return simplified(name) if counts[simplified(name)] == 1 else name

    by_name = {spell(label): leaf for label, leaf in zip(labels, leaves, strict=True)}
    if absent := [name for name in names if spell(name) not in by_name]:
        raise ValueError(
            f"the tree has no tip for {listing(absent, 5)}; its tips are {listing(labels, 5)}. "
            "Name the column that holds the tips (tips=, --tips), or leave such shapes out "
            "(drop_incomplete=True, --drop-incomplete)"
        )
    return [by_name[spell(name)] for name in names]
