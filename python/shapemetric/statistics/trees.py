"""Newick trees, matched to a sample's species."""

import os
import warnings
from collections import Counter
from collections.abc import Iterable
from pathlib import Path
from typing import Any, TypeAlias

import numpy as np

from shapemetric import _core
from shapemetric.io.text import read_text
from shapemetric.support.arrays import FloatArray
from shapemetric.support.extras import needs_extra
from shapemetric.support.wording import counted, listing, simplified

#: A Newick or Nexus file, or Newick text.
TreeSource: TypeAlias = str | os.PathLike[str]


class Tree:
    """A tree that is pruned to ``species``. Node 0 is the root, and parents precede children."""

    def __init__(
        self, source: TreeSource, species: Iterable[object], pagel_lambda: float = 1.0
    ) -> None:
        tree, names = _read(source), [str(name) for name in species]
        leaves = _matched(tree.leaf_nodes(), names)
        wanted = set(leaves)
        if others := [leaf for leaf in tree.leaf_node_iter() if leaf not in wanted]:
            unused = listing([_label(leaf) for leaf in others], 5)
            tips = counted(len(others), "tip has no shape and is", "tips have no shape and are")
            warnings.warn(f"{tips} left out: {unused}", stacklevel=3)
            tree.retain_taxa([leaf.taxon for leaf in leaves])
        places = {node: place for place, node in enumerate(tree.preorder_node_iter())}
        lengths = [node.edge.length for node in places][1:]
        if None in lengths:
            raise ValueError(f"{lengths.count(None)} of the tree's branches have no length")
        #: Each node's parent, -1 for the root, and each species' node.
        self.parents = [places.get(node.parent_node, -1) for node in places]
        self.tips = [places[leaf] for leaf in leaves]
        self.native = _core.statistics.Phylogeny(
            self.parents, np.array([0, *lengths], float), self.tips, pagel_lambda
        )

    def whiten(self, rows: FloatArray) -> FloatArray:
        return self.native.whiten(rows)


def _read(source: TreeSource) -> Any:
    with needs_extra("phylo", "reading a tree"):
        import dendropy

    if not isinstance(source, str | os.PathLike):
        raise ValueError(f"tree must be a Newick file or text, not {type(source).__name__}")
    is_text = (
        isinstance(source, str)
        and source.lstrip().startswith(("(", "["))
        and not os.path.exists(source)
    )
    text = str(source) if is_text else read_text(Path(source), None)
    where = "the tree" if is_text else source
    schema = "nexus" if text.lstrip().upper().startswith("#NEXUS") else "newick"
    try:
        trees = dendropy.TreeList.get(
            data=text,
            schema=schema,
            preserve_underscores=True,
            terminating_semicolon_required=False,
        )
    except (dendropy.utility.error.DataParseError, RecursionError) as error:
        raise ValueError(f"cannot read {where}: {error}") from None
    if len(trees) != 1:
        raise ValueError(f"{where} holds {len(trees)} trees, where one is needed")
    return trees[0]


def _label(leaf: Any) -> str:
    return "" if leaf.taxon is None else str(leaf.taxon.label)


def _matched(leaves: list[Any], names: list[str]) -> list[Any]:
    """Each name's leaf. Letter case, spaces and underscores count only if they must."""
    if repeated := [name for name, count in Counter(names).items() if count > 1]:
        raise ValueError(
            f"a tree takes one shape per species, but there are several of {listing(repeated)}: "
            "use each species' mean"
        )
    labels = [_label(leaf) for leaf in leaves]
    distinct = all(len(set(map(simplified, group))) == len(group) for group in (labels, names))
    spell = simplified if distinct else str
    by_name = {spell(label): leaf for label, leaf in zip(labels, leaves, strict=True)}
    if absent := [name for name in names if spell(name) not in by_name]:
        raise ValueError(
            f"the tree has no tip for {listing(absent, 5)}; its tips are {listing(labels, 5)}. "
            "Tips are matched to the shapes' names, or to the index of data"
        )
    return [by_name[spell(name)] for name in names]
