"""Two graphs with their known links, and how those links are split."""

import copy
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Any, Literal, Self

import numpy as np
import torch
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components
from torch import Tensor
from torch_geometric.data import HeteroData

from geea_pyg.data.answers import Answers
from geea_pyg.data.checking import as_graph
from geea_pyg.data.graph import ENTITY, blank_mask, graph_counts
from geea_pyg.errors import InputError

Protocol = Literal["all", "test"]
# The left and the right entities that are known to have no counterpart.
Dangling = tuple[Tensor, Tensor] | None


@dataclass(frozen=True)
class Split:
    """Links of shape ``[2, n]``. Training and validation links are the seeds; test links only score.

    Where the data name entities without a counterpart, ``dangling`` holds those that only score, and
    ``labelled_dangling`` those that a model may learn from.

    Attributes:
        train, val, test: the links to learn from, to select on, and to score.
        dangling, labelled_dangling: left and right entities, or None.
    """

    train: Tensor
    val: Tensor
    test: Tensor
    dangling: Dangling = None
    labelled_dangling: Dangling = None

    @property
    def seeds(self) -> Tensor:
        return torch.cat([self.train, self.val], dim=1)

    def to(self, device: torch.device | str) -> Self:
        """A copy on another device.

        Args:
            device: where to.
        """
        tested, labelled = (d and (d[0].to(device), d[1].to(device)) for d in (self.dangling, self.labelled_dangling))
        return type(self)(self.train.to(device), self.val.to(device), self.test.to(device), tested, labelled)


@dataclass(frozen=True, repr=False)
class KGPair:
    """Two knowledge graphs and the links known between them.

    Attributes:
        left, right: graphs in the schema of :mod:`geea_pyg.data.graph`. They are checked, and what is optional is
            filled in, on a copy. A ``Data`` or a typed ``HeteroData`` is converted, as by :func:`from_pyg`.
        links: ``[2, n]`` rows of ``left`` and of ``right``.
        is_benchmark: the links are gold answers, to be split and never all used as seeds.
        folds: a benchmark's official splits, by number.
        dangling: the left and the right entities known to have no counterpart.
        notes: what the loader found and decided, in words.
        answers: pairs that a person has reviewed. Unlike seeds, those marked yes are part of the output.
    """

    left: HeteroData
    right: HeteroData
    links: Tensor
    is_benchmark: bool = False
    folds: Mapping[int, Split] = field(default_factory=dict)
    dangling: Dangling = None
    notes: tuple[str, ...] = ()
    answers: Answers = field(default_factory=lambda: Answers.from_marks({}))

    def __post_init__(self) -> None:
        is_one = self.left is self.right
        object.__setattr__(self, "left", as_graph(self.left, "left"))
        object.__setattr__(self, "right", self.left if is_one else as_graph(self.right, "right"))
        for links in (self.links, self.answers.yes, self.answers.no):
            check_links(links, self.sizes)
        object.__setattr__(self, "answers", self.answers.to(self.links.device))

    @property
    def graphs(self) -> tuple[HeteroData, HeteroData]:
        return self.left, self.right

    @property
    def sizes(self) -> tuple[int, int]:
        """The number of entities on each side."""
        return self.left[ENTITY].num_nodes, self.right[ENTITY].num_nodes

    def counts(self) -> dict[str, Any]:
        """How many things of each kind each graph holds, and the number of links."""
        return {
            "left": graph_counts(self.left),
            "right": graph_counts(self.right),
            "links": self.links.size(1),
        }

    def __repr__(self) -> str:
        return f"KGPair({self.counts()})"

    def to(self, device: torch.device | str) -> Self:
        """A copy on ``device``; this pair stays where it is.

        Args:
            device: where to.
        """
        left, right = (copy.copy(graph).to(device) for graph in self.graphs)
        return replace(self, left=left, right=right, links=self.links.to(device))

    def split(
        self, seed_ratio: float = 0.3, val_ratio: float = 0.1, *, seed: int = 0, fold: int | None = None
    ) -> Split:
        """Take ``seed_ratio`` of the links as seeds and ``val_ratio`` of those seeds for validation.

        Links that share an entity stay together. ``fold`` selects an official split instead.

        Args:
            seed_ratio, val_ratio: shares from 0 to 1.
            seed: fixes the draw.
            fold: a key of ``folds``.
        """
        if fold is not None:
            if fold not in self.folds:
                known = ", ".join(map(str, self.folds)) or "none"
                raise InputError(f"there is no fold {fold} (folds here: {known}); give a seed ratio instead")
            return self.folds[fold].to(self.links.device)
        seeds, test = divide_links(self.links, seed_ratio, seed)
        val, train = divide_links(seeds, val_ratio, seed + 1)
        return Split(train, val, test, self.dangling).to(self.links.device)

    def pools(self, split: Split, protocol: Protocol = "all") -> tuple[Tensor, Tensor]:
        """The entities to link on each side: all but seeds and blank nodes, or under ``test`` those of test links.

        Args:
            split: says which entities are seeds.
            protocol: ``all`` or ``test``.
        """
        if protocol == "test":
            return split.test[0].unique(), split.test[1].unique()
        if protocol != "all":
            raise InputError(f"protocol must be 'all' or 'test', got {protocol!r}")
        left, right = (complement(ends, size) for ends, size in zip(split.seeds, self.sizes, strict=True))
        return left[~blank_mask(self.left).to(left.device)[left]], right[~blank_mask(self.right).to(left.device)[right]]


def check_links(links: Tensor, sizes: tuple[int, int]) -> None:
    """Refuse links that are malformed or name a row outside the graphs.

    Args:
        links: ``[2, n]``.
        sizes: the entities of each graph.
    """
    if links.dim() != 2 or len(links) != 2 or links.dtype != torch.long:
        raise InputError(f"links must be a LongTensor [2, n], got {links.dtype} {list(links.shape)}")
    if not links.size(1):
        return
    # One read of four numbers, so that a training step waits for the device only once.
    for side, ends, size in zip(("left", "right"), torch.stack(links.aminmax(dim=1), 1).tolist(), sizes, strict=True):
        if outside := [row for row in ends if not 0 <= row < size]:
            raise InputError(f"a link names {side} row {outside[0]}, but that graph has {size} entities")


def complement(rows: Tensor, size: int) -> Tensor:
    """The numbers below ``size`` that are not in ``rows``.

    Args:
        rows: in any order, and with repeats.
        size: one more than the highest number.
    """
    return (torch.bincount(rows, minlength=size) == 0).nonzero()[:, 0]


def divide_links(links: Tensor, ratio: float, seed: int) -> tuple[Tensor, Tensor]:
    """A random ``ratio`` of the links, and the rest. No entity is in both; the given order is ignored.

    Args:
        links: ``[2, n]``.
        ratio: from 0 to 1.
        seed: fixes the draw.
    """
    if not 0 <= ratio <= 1:
        raise InputError(f"a ratio must lie between 0 and 1, got {ratio}")
    if links.size(1) == 0:
        return links, links
    ends = np.unique(links.cpu().numpy(), axis=1)
    left, right = 2 * ends[0], 2 * ends[1] + 1
    size = int(max(left.max(), right.max())) + 1
    _, component = connected_components(coo_array((np.ones(len(left)), (left, right)), (size, size)))
    groups, group = np.unique(component[left], return_inverse=True)
    place = np.random.default_rng(seed).permutation(len(groups))[group]
    shuffled = torch.from_numpy(ends[:, np.argsort(place, kind="stable")]).to(links.device)
    cut = int((place < round(ratio * len(groups))).sum())
    return shuffled[:, :cut], shuffled[:, cut:]
