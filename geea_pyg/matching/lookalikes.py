"""Telling look-alikes, such as a spouse or a sequel, from true links.

Both are far more alike than strangers, so the scorer accepts both. They differ in *how* they differ. Errors in true
links strike each field on its own, and no more often than the rest of the data is noisy. So each pattern of
differences has a number of true links that can be expected to show it, and any great excess is look-alikes. The data
cannot prove this, so such a pattern is held back and asked about, and an answer then speaks for all its pairs.
"""

from collections.abc import Sequence
from typing import NamedTuple

import torch
from torch import Tensor

from geea_pyg.matching.channels.base import Difference
from geea_pyg.matching.config import MatcherConfig
from geea_pyg.ops import segment_max, segment_sum

_STEPS, _SEEDS_TO_COMPARE = 8, 100
_CONFLICTS = "conflict", "slip"
# How dirty each kind of difference makes a record. Most typos are mere abbreviations.
_DIRT = {"conflict": 0.0, "slip": 1.0, "typo": 0.3, "wording": 1.0}
# A field that differs in more of the likely pairs than this does not identify anything, unless seeds say that it does.
_UNRELIABLE, _SEEDS_TO_KNOW = 0.35, 30
# The prior chance that look-alikes show a given pattern, per difference in it.
_PATTERN_PRIOR = 0.5
# The shares of true links that a pattern may have although the counts do not say so, and how likely each is.
_OTHER_SHARES, _OTHER_CHANCES = (1.0, 0.85, 0.5, 0.02), (0.06, 0.03, 0.01, 0.01)


class Pattern(NamedTuple):
    """The likely pairs that differ in just the same ways.

    Attributes:
        differences: in words.
        pairs: how many there are.
        expected: how many true links may be expected to differ so.
        true_share: the share of them that is taken to be true links.
        in_seeds: how many seeds differ so.
    """

    differences: str
    pairs: float
    expected: float
    true_share: float
    in_seeds: int


class Patterns(NamedTuple):
    """The patterns that hold a conflict, and for each pair the number of its own or -1."""

    found: list[Pattern]
    of_pair: Tensor

    def true_shares(self) -> Tensor:
        shares = torch.tensor([*(p.true_share for p in self.found), 1], dtype=torch.double, device=self.of_pair.device)
        return shares[self.of_pair]


def find_patterns(
    differences: Sequence[Difference], probability: Tensor, is_seed: Tensor, answer: Tensor, config: MatcherConfig
) -> Patterns:
    """Judge the patterns among some likely pairs.

    Args:
        differences: of those pairs.
        probability: that each is a link or a look-alike.
        is_seed: which are seeds.
        answer: 1 where a person has said yes, -1 where no, and else 0.
        config: the floor and the slack of the expected errors.
    """
    device = probability.device
    kinds = [d._replace(comparable=d.comparable.cpu(), differs=d.differs.cpu()) for d in differences]
    probability, is_seed, answer = probability.cpu().double(), is_seed.cpu(), answer.cpu()
    core = [d for d in kinds if d.role in _CONFLICTS and d.differs.any()]
    if not core:
        return Patterns([], torch.full_like(answer, -1, dtype=torch.long).to(device))
    differs, comparable = (torch.stack([getattr(d, name) for d in core], 1) for name in ("differs", "comparable"))
    key = (
        differs * torch.randint(1 << 56, (len(core),), generator=torch.Generator().manual_seed(0), device="cpu")
    ).sum(1)
    keys, pattern = key.unique(return_inverse=True)
    count = len(keys)
    shown = differs[segment_max(torch.arange(len(key), device="cpu"), pattern, count)]
    size, weight = shown.sum(1), probability.where(~is_seed, 1)
    pairs, seeds = (segment_sum(x, pattern, count) for x in (weight * ~is_seed, is_seed.double()))
    has_conflict = size > 0

    seeds_are_typical = _are_typical(kinds, weight * (size == 0)[pattern], is_seed)
    # From below, so that a pattern cannot explain itself.
    true_share = (size <= 1).double()
    for _ in range(_STEPS):
        true = (weight * true_share.where(size > 1, 1)[pattern]).where(~is_seed, 1)
        chance = (shown.double() @ _error_rates(kinds, core, true, weight, is_seed, config).log()).exp()
        exposed = ((true * ~is_seed) @ comparable.double()).where(shown, torch.inf).amin(1).clamp(1, len(key))
        as_seeds = seeds / is_seed.sum().clamp(min=1) * (true * ~is_seed).sum()
        expected = torch.maximum(exposed * chance * config.conflict_slack**size, 2 * as_seeds)
        if seeds_are_typical:
            at_most = (seeds + 1) / is_seed.sum() * (weight * ~is_seed).sum()
            expected = expected.minimum(config.conflict_slack * at_most)
        suspicion = _suspicion(pairs, expected, size) * has_conflict
        explained = (expected / config.conflict_slack / pairs.clamp(min=1e-9)).clamp(max=1)
        true_share = 1 - suspicion * (1 - explained)
    # What makes a look-alike still does so beside other differences.
    for doubted in (true_share < 0.5).nonzero()[:, 0]:
        wider = (shown | ~shown[doubted]).all(1) & (seeds == 0) & (true_share > true_share[doubted])
        suspicion[wider], explained[wider] = suspicion[doubted].clone(), explained[doubted].clone()
    true_share = _after_answers(suspicion, explained, pattern, probability, answer)

    listed = (has_conflict & (pairs > 0)).nonzero()[:, 0]
    columns = (column[listed].tolist() for column in (shown, pairs, expected, true_share, seeds.long()))
    found = [
        Pattern(" and ".join(f"{d.field} {d.name}" for d, has in zip(core, row, strict=True) if has), *figures)
        for row, *figures in zip(*columns, strict=True)
    ]
    number = torch.full_like(keys, -1).index_copy_(0, listed, torch.arange(len(listed), device="cpu"))
    return Patterns(found, number[pattern].to(device))


def _are_typical(kinds: Sequence[Difference], weight: Tensor, is_seed: Tensor) -> bool:
    """Whether there are many seeds, with as many typos and other wording as the other pairs of this ``weight``."""
    counts = [float(weight[mask].sum()) for mask in (is_seed, ~is_seed)]
    if min(counts) < _SEEDS_TO_COMPARE:
        return False
    for kind in kinds:
        in_seeds, in_others = (float(weight @ (kind.differs & mask).double()) for mask in (is_seed, ~is_seed))
        pooled = (in_seeds + in_others) / sum(counts)
        if (
            in_others / counts[1] - in_seeds / counts[0]
            > 3 * (pooled * (1 - pooled) * sum(1 / n for n in counts)) ** 0.5
        ):
            return False
    return True


def _error_rates(
    kinds: Sequence[Difference],
    core: Sequence[Difference],
    true: Tensor,
    likely: Tensor,
    is_seed: Tensor,
    config: MatcherConfig,
) -> Tensor:
    """How often true links show each difference. For a conflict, this is at most what the other errors suggest."""

    def rate(kind: Difference, weight: Tensor) -> float:
        return float(weight @ kind.differs.double() / (weight @ kind.comparable.double() + 1))

    seen = [(kind, rate(kind, true if kind.role in _CONFLICTS else likely)) for kind in kinds]
    typos = [share for kind, share in seen if kind.role in ("typo", "slip")]
    dirt = torch.stack([_DIRT[kind.role] * kind.differs.double() for kind in kinds]).amax(0)
    rates = []
    for kind in core:
        own, in_seeds = rate(kind, true), rate(kind, is_seed.double())
        exposed = float(likely @ kind.comparable.double()) + 1
        dirty = float(likely @ (dirt * kind.comparable)) / exposed
        is_known = (is_seed & kind.comparable).sum() >= _SEEDS_TO_KNOW and not in_seeds
        if own < _UNRELIABLE or is_known:
            alike = sorted(x for other, x in seen if other.name == kind.name and other.field != kind.field)
            milder = min((x for other, x in seen if other.name in kind.like and other.field == kind.field), default=0)
            noise = (sum(typos) - own * (kind.role == "slip")) / max(len(typos) - (kind.role == "slip"), 1)
            # One other field may hold look-alikes too; two show that values get replaced.
            allowed = alike[max(len(alike) - 2, 0)] if alike else 0
            own = min(rate(kind, likely), 0.5 * milder) + min(
                own, allowed + noise * (kind.role == "slip") + config.conflicts_when_dirty * dirty**2
            )
        # In a few dirty records, never having seen an error does not make it rare.
        rates.append(max(own, in_seeds, config.conflict_floor, 4 * dirty**2 / exposed))
    return true.new_tensor(rates).clamp(max=0.99)


def _suspicion(pairs: Tensor, expected: Tensor, size: Tensor) -> Tensor:
    """The chance that look-alikes, and not errors, made so many pairs."""
    by_errors = torch.special.gammainc(pairs.clamp(min=1e-9), expected)
    by_look_alikes = _PATTERN_PRIOR**size / (pairs + 1) / (pairs + 2)
    return by_look_alikes / (by_look_alikes + by_errors)


def _after_answers(
    suspicion: Tensor, explained: Tensor, pattern: Tensor, probability: Tensor, answer: Tensor
) -> Tensor:
    """The mean share of true links in each pattern, given the answers on its pairs."""
    count, asked = len(suspicion), answer != 0
    was_asked = (pattern[asked].bincount(minlength=count) > 0).unsqueeze(1)
    shares = torch.cat(
        [
            torch.stack([torch.ones_like(explained), explained], 1),
            explained.new_tensor(_OTHER_SHARES).expand(count, -1),
        ],
        1,
    )
    prior = torch.cat([torch.stack([1 - suspicion, suspicion], 1), was_asked * explained.new_tensor(_OTHER_CHANCES)], 1)
    yes = shares[pattern[asked]] * probability[asked].clamp(0.01, 0.97).unsqueeze(1)
    likelihood = segment_sum(yes.where(answer[asked].unsqueeze(1) > 0, 1 - yes).log(), pattern[asked], count)
    return ((prior.log() + likelihood).softmax(1) * shares).sum(1)
