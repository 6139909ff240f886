"""What posterior matching remembers between steps, and when it guesses anew."""

from collections.abc import Collection
from typing import Any

import torch
from torch import Tensor
from torch.nn import Module, ModuleList

from geea_pyg.data import Candidates, KGPair, blank_mask
from geea_pyg.nn.flow_batch import Sides, local_rows
from geea_pyg.nn.posterior.config import PosteriorConfig
from geea_pyg.nn.posterior.guessing import guess
from geea_pyg.nn.posterior.neighbours import Arcs
from geea_pyg.nn.posterior.profiles import profile
from geea_pyg.nn.targets import graph_targets
from geea_pyg.ops import agreed, gathered


class PosteriorMatching(Module):
    """Extends GEEA's prediction matching (equation 11) from the seeds to all entities, by hard EM.

    It notes the links that training shows it. Now and then :meth:`update` guesses a counterpart, or none, for every
    other entity. A pair is scored by the model's embeddings, by its ends' features decoded from one graph into the
    other, and by its believed neighbours. Memory is linear in the graphs.

    Args:
        pair: the graphs. Its links are never read.
        features: which of ``relations``, ``attributes`` and the dense features are decoded.
        config: the settings.

    Attributes:
        guesses: ``[2, n]``, the pairs that the last update found likely enough to train on.
    """

    seed_partner: Tensor
    partner: Tensor
    probability: Tensor
    left_free: Tensor
    right_free: Tensor
    left_profile: Tensor | None
    right_profile: Tensor | None
    guesses: Tensor

    def __init__(self, pair: KGPair, features: Collection[str], config: PosteriorConfig | None = None) -> None:
        super().__init__()
        self.config, self.arcs = config or PosteriorConfig(), ModuleList(map(Arcs, pair.graphs))
        sides = [
            [f for name, f in graph_targets(g).items() if name in features and name != "graph"] for g in pair.graphs
        ]
        for name, graph, side in zip(("left", "right"), pair.graphs, sides, strict=True):
            self.register_buffer(f"{name}_profile", profile(side) if all(sides) else None, persistent=False)
            self.register_buffer(f"{name}_linkable", ~blank_mask(graph), persistent=False)
            self.register_buffer(f"{name}_free", ~blank_mask(graph))
        for name, dtype in (("seed_partner", torch.long), ("partner", torch.long), ("probability", torch.float32)):
            self.register_buffer(name, self.left_free.new_empty(pair.sizes[0], dtype=dtype))
        self.register_buffer("guesses", self.partner.new_empty(2, 0), persistent=False)
        self.reset_parameters()

    def reset_parameters(self) -> None:
        """Forget all links and guesses."""
        self.seed_partner.fill_(-1), self.partner.fill_(-1), self.probability.zero_()
        self.left_free.copy_(self.get_buffer("left_linkable")), self.right_free.copy_(self.get_buffer("right_linkable"))
        self._latest: Sides | None = None
        self._set_steps(0, 0)

    @property
    def is_due(self) -> bool:
        """Whether it is time for :meth:`update`."""
        return self.steps - self.last_update >= max(self.config.interval, self.last_update // 4)

    def step(self, links: Tensor, joint: Sides | None = None, n_id: Sides | None = None) -> None:
        """Count a training step, and take its ``links`` ``[2, n]`` as true from now on.

        Given the step's ``joint`` embeddings, of all entities or of ``n_id``, it also updates when that is due.

        Args:
            links: as rows of the whole graphs.
            joint: the left and the right embeddings.
            n_id: the entities behind their rows; None for all.
        """
        left, right = gathered(links.T.contiguous()).T
        self.seed_partner.scatter_reduce_(0, left, right, "amax")
        self.left_free.index_fill_(0, left, False), self.right_free.index_fill_(0, right, False)
        if joint is not None:
            joint = joint if n_id is None else self._remember(joint, n_id)
            if self.is_due:
                self.update(*joint)
        self.steps += 1

    @torch.no_grad()
    def update(self, left: Tensor, right: Tensor) -> None:
        """Guess anew from the joint embeddings of all ``left`` and all ``right`` entities. Zero rows are unknown.

        Args:
            left, right: ``[entities, width]``. The widths may differ.
        """
        seeded = (self.seed_partner >= 0).nonzero()[:, 0]
        if len(seeded):
            seeds, free = torch.stack([seeded, self.seed_partner[seeded]]), (self.left_free, self.right_free)
            last = self.beliefs()
            last = last[free[0][last.left] & free[1][last.right]]
            profiles = None
            if self.left_profile is not None and self.right_profile is not None:
                profiles = self.left_profile.float(), self.right_profile.float()
            arcs = [side for side in self.arcs if isinstance(side, Arcs)]
            with torch.autocast(left.device.type, enabled=False):
                found = guess((left, right), profiles, arcs, seeds, free, last, self.config)
            self.partner.fill_(-1).index_copy_(0, agreed(found.left), agreed(found.right))
            self.probability.zero_().index_copy_(0, agreed(found.left), agreed(found.score).to(self.probability))
        self._set_steps(self.steps, self.steps)

    def beliefs(self) -> Candidates:
        """Each guessed pair with its probability, which is not calibrated. It includes pairs too weak to train on."""
        rows = (self.partner >= 0).nonzero()[:, 0]
        return Candidates(rows, self.partner[rows], self.probability[rows].float())

    def draw(self) -> Tensor:
        """A step's guesses ``[2, n]``, in random order."""
        order = torch.randperm(self.guesses.size(1), device=self.guesses.device)
        return self.guesses[:, order[: self.config.batch_size]]

    def _remember(self, joint: Sides, n_id: Sides) -> Sides:
        """Note the embeddings of sampled nodes, and give every entity's latest; zero if it has none."""
        left, right = joint
        if self._latest is None or self._latest[0].device != left.device:
            sizes = len(self.left_free), len(self.right_free)
            self._latest = left.new_zeros(sizes[0], left.size(1)), right.new_zeros(sizes[1], right.size(1))
        for table, rows, z in zip(self._latest, n_id, (left, right), strict=True):
            table.index_copy_(0, rows, z.detach().to(table.dtype))
        return self._latest

    def ends(self, left: Tensor, right: Tensor, n_id: Sides | None, guesses: Tensor) -> list[Tensor]:
        """The embeddings of both ends of the ``guesses``. An end outside ``n_id`` is as a step last saw it.

        Args:
            left, right: the step's joint embeddings.
            n_id: the entities behind their rows; None for all.
            guesses: ``[2, n]``, from :meth:`draw`.
        """
        if n_id is None:
            return [left.index_select(0, guesses[0]), right.index_select(0, guesses[1])]
        rows = torch.stack(list(map(local_rows, guesses, n_id)))
        usable = ((rows >= 0).all(0) if self._latest is None else (rows >= 0).any(0)).nonzero()[:, 0]
        rows, guesses = rows[:, usable], guesses[:, usable]
        fresh = [z.index_select(0, own.clamp(min=0)) for z, own in zip((left, right), rows, strict=True)]
        if self._latest is None:
            return fresh
        return [fresh[s].where(rows[s, :, None] >= 0, self._latest[s][guesses[s]].to(fresh[s])) for s in (0, 1)]

    def _set_steps(self, steps: int, last_update: int) -> None:
        # Plain numbers, and guesses of a known size: a step then never has to wait for the device.
        self.steps, self.last_update = steps, last_update
        beliefs = self.beliefs()
        self.guesses = beliefs[beliefs.score >= self.config.min_probability].links

    def get_extra_state(self) -> Tensor:
        return torch.tensor([self.steps, self.last_update], device="cpu")

    def set_extra_state(self, state: Any) -> None:
        self._set_steps(*state.tolist())
