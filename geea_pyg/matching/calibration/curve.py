"""Probabilities that allow for dangling entities.

Every seed has a counterpart, so precision measured on seeds alone is too high. The same held-out seeds are
therefore matched twice: as they are, and with their true pair forbidden, which shows what wrong match a
dangling entity finds. The entities to be linked are a mixture of the two cases.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, Self

import torch
import torch.nn.functional as F
from torch import Tensor

from geea_pyg.data import Candidates
from geea_pyg.matching.calibration.dangling import DanglingShare, estimate_dangling, sureness

_RELEVANT = 0.01
_PRIOR_STRENGTH = 2.0
# Up to this many calibration seeds the prior doubts in full. More of them show the wrong matches themselves.
_FEW_SEEDS = 60
# A few hundred seeds may by luck show none of the rare wrong matches that look just like right ones. So some sure
# pairs count as wrong in part: this many per seed and at most, phased in between these two dangling shares.
_UNSEEN_RATE, _MOST_UNSEEN, _MANY_DANGLING, _SURE = 0.0075, 4.5, (0.3, 0.5), 0.9


@dataclass(frozen=True)
class Trial:
    """The ``held_out`` seeds, and all candidates' probabilities with those links ``allowed`` and ``forbidden``."""

    held_out: Tensor
    allowed: Candidates
    forbidden: Candidates

    def rows(self, candidates: Candidates, side: int) -> Candidates:
        """The candidates of the held-out seeds' ends on one side."""
        return candidates[torch.isin(candidates.links[side], self.held_out[side])]

    def cases(self, calibration: "Calibration", degrees: Sequence[Tensor]) -> tuple[Candidates, Tensor, Tensor]:
        """Pairs, truths and weights that stand for the pools."""
        pairs, weights = self.allowed[:0], []
        for side in calibration.dangling:
            allowed, forbidden = (self.rows(c[c.score > _RELEVANT], side) for c in (self.allowed, self.forbidden))
            pairs += allowed + forbidden
            # Weights count matchable entities, of which both sides have equally many.
            weights += [torch.ones_like(allowed.score), calibration.dangling_odds(side, forbidden, degrees)]
        return pairs, pairs.among(self.held_out).double(), torch.cat(weights) / len(calibration.dangling)


@dataclass(frozen=True)
class Calibration:
    """A rising map from the scorer's probabilities to observed ones (beta calibration).

    It shifts each pair by how much more or less its likes dangle than those of the seeds. With few seeds it stays near
    a prior: the identity if nothing dangles, and the more doubtful the more does, as the scorer underrates that share.

    Attributes:
        dangling: by side, for those whose entities have at most one partner.
        usual: the mean log share of matchable entities among the likes of the seeds.
        parameters: three log slopes, the weight of that shift, and the intercept.
    """

    dangling: dict[int, DanglingShare]
    usual: float = 0.0
    parameters: tuple[float, ...] = (0.0,) * 5

    @classmethod
    def fit(cls, trial: Trial, sides: Sequence[int], pools: Sequence[Tensor], degrees: Sequence[Tensor]) -> Self:
        sure, without = (
            {side: sureness(found, side, len(degrees[side])) for side in sides}
            for found in (trial.allowed, trial.forbidden)
        )
        model, count = cls(estimate_dangling(sure, without, trial.held_out, pools, degrees)), trial.held_out.size(1)
        model = replace(model, usual=float((1 - model._share(trial.held_out, degrees)).log().mean()))
        pairs, truth, weight = trial.cases(model, degrees)
        is_sure, basis = (truth > 0) & (pairs.score > _SURE), model._basis(pairs, degrees)
        phase = (model._share(pairs[is_sure].links, degrees) - _MANY_DANGLING[0]) / (
            _MANY_DANGLING[1] - _MANY_DANGLING[0]
        )
        unseen = min(_UNSEEN_RATE * count, _MOST_UNSEEN) * phase.clamp(0, 1) / is_sure.sum()
        x, truth = torch.cat([basis, basis[is_sure]]), torch.cat([truth, 0 * truth[is_sure]])
        weight, doubt = torch.cat([weight, unseen]), model.usual * min(_FEW_SEEDS / count, 1)
        prior = x.new_tensor([0, 1.5 * doubt, 1.5 * doubt, 0, 2 * doubt])
        parameters = torch.zeros_like(prior, requires_grad=True)
        optimizer = torch.optim.LBFGS([parameters], max_iter=100, line_search_fn="strong_wolfe")

        def closure() -> Tensor:
            optimizer.zero_grad()
            loss = F.binary_cross_entropy_with_logits(_log_odds(x, parameters), truth, weight, reduction="sum")
            loss = loss + _PRIOR_STRENGTH / 2 * (parameters - prior).square().sum()
            loss.backward()
            return loss

        optimizer.step(closure)
        return replace(model, parameters=tuple(parameters.tolist()))

    def __call__(self, candidates: Candidates, degrees: Sequence[Tensor]) -> Candidates:
        basis = self._basis(candidates, degrees)
        return candidates.with_score(_log_odds(basis, basis.new_tensor(self.parameters)).sigmoid())

    def dangling_odds(self, side: int, pairs: Candidates, degrees: Sequence[Tensor]) -> Tensor:
        """The odds that the likes of each pair's end on one side have no counterpart."""
        share = self.dangling[side].of(degrees[side][pairs.links[side]])
        return share / (1 - share)

    def as_json(self) -> list[Any]:
        return [list(self.dangling.items()), self.usual, self.parameters]

    @classmethod
    def from_json(cls, data: list[Any]) -> Self:
        return cls({side: DanglingShare(*share) for side, share in data[0]}, data[1], tuple(data[2]))

    def _share(self, links: Tensor, degrees: Sequence[Tensor]) -> Tensor:
        return torch.stack([share.of(degrees[side][links[side]]) for side, share in self.dangling.items()]).mean(0)

    def _basis(self, pairs: Candidates, degrees: Sequence[Tensor]) -> Tensor:
        """The first three columns add up to the log-odds, so each range of them can get its own slope."""
        z = pairs.score.double().clamp(1e-30, 1 - 1e-12).logit()
        matchable = (1 - self._share(pairs.links, degrees)).log() - self.usual
        return torch.stack([z.clamp(max=0), z.clamp(0, 4), (z - 4).clamp(min=0), matchable, torch.ones_like(z)], dim=1)


def _log_odds(basis: Tensor, parameters: Tensor) -> Tensor:
    return basis @ torch.cat([parameters[:3].exp(), parameters[3:]])
