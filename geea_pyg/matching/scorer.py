"""What turns evidence into log-odds, and the scorer that learns it from held-out seeds."""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import torch
import torch.nn.functional as F
from torch import Tensor

from geea_pyg.data import Candidates
from geea_pyg.errors import InputError
from geea_pyg.matching.balance import Balance
from geea_pyg.matching.calibration import estimate_dangling, sureness
from geea_pyg.matching.config import MatcherConfig
from geea_pyg.matching.duplicates import ByKind
from geea_pyg.matching.evidence import Evidence
from geea_pyg.matching.rounds import Round
from geea_pyg.ops import LinearPlusMLP, find, segment_logsumexp

_HIDDEN, _GAIN = 32, 2.0
_LEAST_STEPS, _MOST_STEPS, _SEEDS_PER_STEP = 15, 40, 60


class Scorer(ABC):
    """A learned correction to the prior log-odds. Until it is fitted there is none.

    Attributes:
        names: the features that it was fitted on.
        keeps_rivals: whether it needs the losing candidates of settled entities too.
        further_partners: per side, how often it lets an entity have another partner beside one.
    """

    keeps_rivals = False
    further_partners: Sequence[ByKind] = {}, {}

    def __init__(self, config: MatcherConfig) -> None:
        self.config = config
        self.names: tuple[str, ...] | None = None

    def __call__(self, round: Round) -> Tensor:
        """The log-odds of each of the round's pairs, if its ends had no other candidates."""
        return self._score(round.evidence)

    def outcome(self, round: Round) -> Candidates:
        """The round's pairs with their balanced log-odds."""
        return round.outcome(self(round))

    def _score(self, evidence: Evidence) -> Tensor:
        if self.names is None:
            return evidence.prior
        if odd := set(self.names) ^ set(evidence.names):
            raise InputError(f"the channels give other features than this matcher was fitted on, such as {min(odd)!r}")
        return evidence.prior + torch.cat([self.correction(block) for block in evidence.features.split(1 << 14)])

    @abstractmethod
    def correction(self, features: Tensor) -> Tensor: ...

    @abstractmethod
    def fit(self, round: Round) -> None: ...

    @abstractmethod
    def state_dict(self) -> dict[str, Any]: ...

    @abstractmethod
    def load_state_dict(self, state: Mapping[str, Any]) -> None: ...


class _Choices(NamedTuple):
    """One side's fitting entities: their wrong and their true candidates as (row, chooser, log chance of being free).

    ``share`` is the dangling share among the likes of each, and ``hidden`` the weight of its choosing no match.
    """

    wrong: tuple[Tensor, Tensor, Tensor]
    true: tuple[Tensor, Tensor, Tensor]
    hidden: Tensor
    share: Tensor

    def loss(self, score: Tensor) -> Tensor:
        (row, chooser, free), (true_row, true_chooser, true_free) = self.wrong, self.true
        rest = F.softplus(segment_logsumexp(score.index_select(0, row) + free, chooser, len(self.hidden)))
        miss = F.softplus(rest.index_select(0, true_chooser) - score.index_select(0, true_row) - true_free)
        return (1 - self.share[true_chooser]) @ miss + self.hidden @ rest


class PairScorer(Scorer):
    """A small network, fitted on seeds that are no anchors.

    Each end of such a seed chooses between its candidates, discounted by how free they are, and no match. It does so
    once as it is, and once with its counterpart hidden, weighted by the dangling share.
    """

    _optimizer: torch.optim.Optimizer

    def correction(self, features: Tensor) -> Tensor:
        return self._network.to(features.device).log_odds(features)

    def fit(self, round: Round) -> None:
        links, config = round.given.fitting, self.config
        if not (links.size(1) and len(round.pairs) and round.evidence.names):
            return
        if self.names is None:
            self._start(round.evidence)
        if links.size(1) > config.most_fitting_seeds:
            links = links[:, torch.randperm(links.size(1), device=links.device)[: config.most_fitting_seeds]]
        pace = max(0.8 ** (round.number + 0.5), 0.3) * min(links.size(1) / config.full_trust_seeds, 1)
        self._optimizer.param_groups[0]["lr"] = config.learning_rate * pace
        for _ in range(1 if round.number else 2):
            self._train(round, round.balance(self(round)), links)

    def _start(self, evidence: Evidence) -> None:
        features = evidence.features[:: 1 + len(evidence.prior) // 1_000_000].float()
        self.names, self._network = evidence.names, LinearPlusMLP(features.size(1), _HIDDEN, _GAIN, features.device)
        self._network.mean, self._network.spread = features.mean(0), features.std(0, correction=0) + 0.2
        for parameter in self._network.direct.parameters():
            torch.nn.init.zeros_(parameter)
        self._optimizer = torch.optim.AdamW(self._network.parameters(), weight_decay=0.05, fused=True)

    def _train(self, round: Round, balance: Balance, links: Tensor) -> None:
        """A few steps; more would learn the links by heart."""
        pairs, sides = round.pairs, round.constraint.choosers
        found = pairs.with_score(balance.log_odds.sigmoid())
        sure = {side: sureness(found, side, len(round.degrees[side])) for side in sides}
        # This errs low while little is known, which is what lets beliefs spread from very few seeds.
        dangling = estimate_dangling(sure, None, links, round.pools, round.degrees)
        near = torch.stack([torch.isin(pairs.links[side], links[side]) for side in sides]).any(0)
        evidence, pairs = round.evidence.only(near), pairs[near]
        evidence, true, choices = evidence._replace(features=evidence.features.float()), pairs.among(links), []
        for side in sides:
            ends = links[side].sort().values
            row, chooser = find(ends, pairs.links[side])
            free, is_true = balance.free[1 - side][near][row], true[row]
            share = dangling[side].of(round.degrees[side][ends]).float().clamp(0.02, 0.98)
            # An end whose counterpart is no candidate should choose no match in both cases.
            hidden = torch.ones_like(share).index_copy_(0, chooser[is_true], share[chooser[is_true]])
            wrong = row[~is_true], chooser[~is_true], free[~is_true]
            choices.append(
                _Choices(wrong, (row[is_true], chooser[is_true], free[is_true].clamp(min=-6)), hidden, share)
            )
        with torch.enable_grad():
            for _ in range(min(max(links.size(1) // _SEEDS_PER_STEP, _LEAST_STEPS), _MOST_STEPS)):
                score = self._score(evidence)
                self._optimizer.zero_grad()
                (torch.stack([side.loss(score) for side in choices]).sum() / links.size(1)).backward()
                self._optimizer.step()

    def state_dict(self) -> dict[str, Any]:
        weights = {} if self.names is None else {name: x.clone() for name, x in self._network.state_dict().items()}
        return {"names": self.names} | weights

    def load_state_dict(self, state: Mapping[str, Any]) -> None:
        if state["names"] is not None:
            self.names = tuple(state["names"])
            self._network = LinearPlusMLP(len(self.names), _HIDDEN, _GAIN, state["mean"].device)
            self._network.load_state_dict({name: x for name, x in state.items() if name != "names"})
