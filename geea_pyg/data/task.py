"""What a matcher is asked."""

from dataclasses import dataclass
from typing import Literal, Self

import torch
from torch import Tensor
from torch_geometric.data import HeteroData

from geea_pyg.data.graph import ENTITY
from geea_pyg.data.helpers import helper_mask, vocabulary_mask
from geea_pyg.data.pair import KGPair, Protocol, Split
from geea_pyg.errors import InputError

Cardinality = Literal["auto", "one-to-one", "many-to-one", "one-to-many", "many-to-many"]
# Whether a left entity, and whether a right one, has at most one partner.
EXCLUSIVE = {
    "auto": (True, True),
    "one-to-one": (True, True),
    "many-to-one": (True, False),
    "one-to-many": (False, True),
    "many-to-many": (False, False),
}


@dataclass(frozen=True, eq=False, repr=False)
class Task:
    """Two graphs, what is known about their pairs, and which links are wanted. :meth:`of` makes one from a pair.

    Attributes:
        left, right: the graphs.
        same: the seeds, as rows ``[2, n]``. They are not part of the answer.
        different: pairs that a person has ruled out.
        confirmed: pairs that a person has confirmed. They are part of the answer.
        pools: the left and the right entities to link.
        constraint: how many partners an entity may have. In ``many-to-one``, left entities may share a right one.
            ``auto`` is one-to-one, unless the matcher finds that a source holds duplicates.
    """

    left: HeteroData
    right: HeteroData
    same: Tensor
    different: Tensor
    confirmed: Tensor
    pools: tuple[Tensor, Tensor]
    constraint: Cardinality = "auto"

    def __post_init__(self) -> None:
        for name, graph, ends, exclusive in zip(
            ("left", "right"), self.graphs, self.confirmed, _exclusive(self.constraint), strict=True
        ):
            if exclusive and self.constraint != "auto" and len(twice := ends[torch.bincount(ends)[ends] > 1]):
                entity = str(graph[ENTITY].ids[int(twice[0])])
                raise InputError(
                    f"the {name} entity {entity!r} has two pairs marked yes, but links are {self.constraint}; "
                    "keep one, or choose another --cardinality"
                )

    @classmethod
    def of(
        cls,
        pair: KGPair,
        split: Split | None = None,
        protocol: Protocol = "all",
        constraint: Cardinality = "auto",
    ) -> Self:
        """The task of linking what the seeds leave open.

        Args:
            pair: the graphs, with their seeds and reviewed answers.
            split: take the seeds from this instead. A benchmark needs one, as its links are the answers.
            protocol: ``all`` links every entity that is no seed; ``test`` only those of the split's test links.
            constraint: how many partners an entity may have.
        """
        if split is None and pair.is_benchmark:
            raise InputError("a benchmark's links are its answers; give a split, such as pair.split()")
        none = pair.links[:, :0]
        split = split or Split(pair.links, none, none)
        unlinked, everyone = pair.pools(split, protocol), pair.pools(Split(none, none, split.test), protocol)
        pools = []
        for side, (graph, exclusive) in enumerate(zip(pair.graphs, _exclusive(constraint), strict=True)):
            pool = (unlinked if exclusive else everyone)[side]
            pools.append(pool[~(helper_mask(graph) | vocabulary_mask(graph))[pool]])
        return cls(
            pair.left, pair.right, split.seeds, pair.answers.no, pair.answers.yes, (pools[0], pools[1]), constraint
        )

    @property
    def graphs(self) -> tuple[HeteroData, HeteroData]:
        return self.left, self.right

    @property
    def sizes(self) -> tuple[int, int]:
        """The number of entities on each side."""
        return self.left[ENTITY].num_nodes, self.right[ENTITY].num_nodes


def _exclusive(constraint: str) -> tuple[bool, bool]:
    if constraint not in EXCLUSIVE:
        raise InputError(f"the cardinality must be one of {', '.join(EXCLUSIVE)}, got {constraint!r}")
    return EXCLUSIVE[constraint]
