"""The small network that turns evidence into log-odds, fitted on seeds that are not anchors."""

from collections.abc import Sequence
from typing import NamedTuple

import torch
import torch.nn.functional as F
from torch import Tensor
from torch.nn import Linear, Module, Sequential, SiLU

from geea_pyg.data import Candidates
from geea_pyg.matching.balance import Balance
from geea_pyg.ops import find, segment_logsumexp

_HIDDEN = 32
# More seeds bear more steps. Links drawn from the beliefs do not.
_LEAST_STEPS, _MOST_STEPS, _SEEDS_PER_STEP = 15, 40, 60
_LEARNING_RATE = 7e-3
# With fewer seeds than this the network moves less far from the prior.
_FULL_TRUST_SEEDS = 40
# Low, because many entities without a link only wait for theirs to be found.
_LONELY_WEIGHT = 0.3


class Evidence(NamedTuple):
    """Per candidate pair: ``features`` ``[n, f]`` in half precision, and the log-odds that fixed formulas give it."""

    features: Tensor
    prior: Tensor


class PairScorer(Module):
    """A learned correction to the prior log-odds. It starts at zero, so it is safe with few seeds or none."""

    def __init__(self, example: Evidence) -> None:
        super().__init__()
        features = example.features[:: 1 + len(example.prior) // 1_000_000].float()
        self.mean = features.mean(0).nan_to_num()
        self.scale = (features - self.mean).square().mean(0).nan_to_num().sqrt() + 0.2
        width, device = features.size(1), features.device
        self.direct, last = Linear(width, 1, device=device), Linear(_HIDDEN, 1, bias=False, device=device)
        hidden = Linear(width, _HIDDEN, device=device), Linear(_HIDDEN, _HIDDEN, device=device)
        self.deep = Sequential(hidden[0], SiLU(), hidden[1], SiLU(), last)
        for parameter in (*self.direct.parameters(), last.weight):
            torch.nn.init.zeros_(parameter)
        self._optimizer = torch.optim.AdamW(self.parameters(), weight_decay=0.05, fused=True)

    def forward(self, evidence: Evidence) -> Tensor:
        blocks = ((block.float() - self.mean) / self.scale for block in evidence.features.split(1 << 14))
        return evidence.prior + torch.cat([self.direct(x) + 2 * self.deep(x) for x in blocks])[:, 0]

    @torch.enable_grad()
    def fit(
        self,
        evidence: Evidence,
        pairs: Candidates,
        balance: Balance,
        held: Tensor,
        dangling: Sequence[Tensor],
        pace: float,
        lonely: tuple[Tensor, Tensor] | None = None,
    ) -> None:
        """A few steps on the one-to-one links ``held``; more would learn them by heart.

        Each end chooses between its candidates, discounted by how free they are, and no match. It does so
        once as it is, and once with its counterpart hidden, weighted by its own ``dangling`` share.
        ``pace`` scales the learning rate. The ``lonely`` left and right entities choose no match.
        """
        choosers = [torch.cat([ends, lonely[side]]) if lonely else ends for side, ends in enumerate(held)]
        near = torch.isin(pairs.left, choosers[0]) | torch.isin(pairs.right, choosers[1])
        evidence, pairs = Evidence(evidence.features[near].float(), evidence.prior[near]), pairs[near]
        true, count = pairs.among(held), held.size(1)
        choices = []
        for side, shares in enumerate(dangling):
            ends, order = choosers[side].sort()
            row, chooser = find(ends, pairs.links[side])
            free, is_true, share = balance.free[1 - side][near][row], true[row], shares[ends]
            # An end whose counterpart is no candidate should choose no match in both cases.
            hidden = torch.ones_like(share).index_copy_(0, chooser[is_true], share[chooser[is_true]])
            hidden = hidden.where(order < count, _LONELY_WEIGHT * (1 - share) * share)
            answer = row[is_true], chooser[is_true], free[is_true].clamp(min=-6)
            choices.append(((row[~is_true], chooser[~is_true], free[~is_true]), answer, hidden, share))
        rate = _LEARNING_RATE * pace * min(count / _FULL_TRUST_SEEDS, 1)
        self._optimizer.param_groups[0]["lr"] = rate
        steps = _LEAST_STEPS if lonely else min(max(count // _SEEDS_PER_STEP, _LEAST_STEPS), _MOST_STEPS)
        for _ in range(steps):
            score, losses = self(evidence), []
            for (row, chooser, free), (true_row, true_chooser, true_free), hidden, share in choices:
                rest = F.softplus(segment_logsumexp(score.index_select(0, row) + free, chooser, len(hidden)))
                miss = F.softplus(rest.index_select(0, true_chooser) - score.index_select(0, true_row) - true_free)
                losses.append((1 - share[true_chooser]) @ miss + hidden @ rest)
            self._optimizer.zero_grad()
            (torch.stack(losses).sum() / count).backward()
            self._optimizer.step()
