"""Random triples of both graphs, and TransE's loss on them."""

from collections.abc import Callable

import torch
from torch import Tensor
from torch.nn import Module

from geea_pyg.data import KGPair
from geea_pyg.errors import InputError
from geea_pyg.nn.bags import joint_triples
from geea_pyg.nn.fusion import present


class TripleSampler(Module):
    """Draws from both graphs' triples, numbered with the left entities and relations first."""

    triples: Tensor

    def __init__(self, pair: KGPair, batch_size: int) -> None:
        super().__init__()
        self.sizes, self.batch_size = pair.sizes, batch_size
        self.register_buffer("triples", joint_triples(pair), persistent=False)
        if not len(self):
            raise InputError("this model needs relation triples, and the graphs have none")

    def __len__(self) -> int:
        return self.triples.size(1)

    def draw(self) -> Tensor:
        """``[3, n]``: head, relation and tail, drawn with replacement."""
        count = min(self.batch_size, len(self))
        return self.triples[:, torch.randint(len(self), (count,), device=self.triples.device)]

    def translation_loss(self, entities: Callable[[Tensor], Tensor], relations: Tensor, margin: float | None) -> Tensor:
        """The mean of ``|h + r - t|^2`` over a draw, for the vectors that ``entities`` gives for rows.

        With a ``margin`` it is the hinge against a triple with one end replaced from the same graph. Triples
        with an entity that has no vector are left out.
        """
        head, relation, tail = self.draw()
        is_right = head >= self.sizes[0]
        other = torch.randint(1 << 62, head.shape, device=head.device) % torch.where(is_right, *self.sizes[::-1])
        h, t, fake = entities(torch.cat([head, tail, other + is_right * self.sizes[0]])).chunk(3)
        r = relations.index_select(0, relation)
        loss = (h + r - t).square().sum(1)
        if margin is not None:
            as_head = torch.rand(len(h), 1, device=h.device) < 0.5
            false = (torch.where(as_head, fake - t, h - fake) + r).square().sum(1)
            loss = (margin + loss - false).relu() * present(fake)
        return (loss * present(h) * present(t)).mean()
