"""Which rows go through the head's flows in one step."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import torch
from torch import Tensor

from geea_pyg.nn.fusion import Parts, present

Sides = tuple[Tensor, Tensor]


class FlowBatch(NamedTuple):
    """One side's rows for a step: a random sample for the self flow, then its ends of the links."""

    parts: Parts
    has: Mapping[str, Tensor]
    entities: Tensor
    sampled: int

    def flow(self, values: Tensor, cross: bool) -> Tensor:
        return values[self.sampled :] if cross else values[: self.sampled]


def local_rows(entities: Tensor, n_id: Tensor) -> Tensor:
    """Where each entity is in ``n_id``, or -1."""
    if not len(n_id):
        return torch.full_like(entities, -1)
    ordered, order = n_id.sort()
    place = torch.searchsorted(ordered, entities.contiguous()).clamp_(max=len(n_id) - 1)
    return order[place].where(ordered[place] == entities, -1)


def draw_flow_batches(
    sides: Sequence[Parts], links: Tensor, n_id: Sides | None, sample: Sides | None, most: tuple[int, int]
) -> list[FlowBatch]:
    """Both sides' batches, of at ``most`` so many random entities and so many links. See ``GEEAHead.loss``."""
    device = links.device
    if n_id is not None:
        links = torch.stack(list(map(local_rows, links, n_id)))
        links = links[:, (links >= 0).all(0)]
    links = links[:, torch.randperm(links.size(1), device=device)[: most[1]]]
    batches = []
    for side, parts in enumerate(sides):
        count = len(next(iter(parts.values())))
        entities = torch.arange(count, device=device) if n_id is None else n_id[side]
        if sample is None:
            own = torch.randperm(count, device=device)[: most[0]]
        elif ((own := local_rows(sample[side].to(device), entities)) < 0).any():
            raise ValueError("sample names entities that are not in n_id")
        rows = torch.cat([own, links[side]])
        chosen = {name: part.index_select(0, rows) for name, part in parts.items()}
        has = {name: present(part) for name, part in chosen.items()}
        batches.append(FlowBatch(chosen, has, entities[rows], len(own)))
    return batches
