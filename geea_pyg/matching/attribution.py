"""What each piece of evidence added to a pair's log-odds, or took away, by the fitted scorer."""

import torch
from torch import Tensor

from geea_pyg.data import Candidates, Task
from geea_pyg.matching.evidence import EvidenceTable
from geea_pyg.matching.executor import seeded
from geea_pyg.matching.matcher import Matcher
from geea_pyg.matching.scorer import Scorer


@torch.no_grad()
def attribute(matcher: Matcher, task: Task, pairs: Candidates, beliefs: Candidates) -> dict[tuple[str, str], Tensor]:
    """Each pair's prior and the scorer's correction to it, in parts that add up to these log-odds.

    A part is keyed by its channel and its field, or no field for the rest of the channel. ``("", "")`` is the start:
    the log-odds without any evidence. The result is empty if the matcher cannot score.

    Args:
        matcher: a fitted one.
        task: the graphs.
        pairs: any pairs, sorted.
        beliefs: the seeds and the likely pairs, scored by their log-odds.
    """
    channels = matcher.bound(task)
    if not (matcher.chains and len(pairs)) or len(channels) < len(matcher.channels):
        return {}
    own = beliefs.with_score(beliefs.score.sigmoid()).scores_of(pairs.links)
    columns: dict[str, Tensor] = {}
    pieces: dict[tuple[str, str], list[str]] = {}
    parts = {("", ""): torch.full_like(own, matcher.config.base_log_odds)}
    for name, channel in channels.items():
        with seeded(matcher.config.seed, own.device):
            channel.observe(beliefs)
        evidence = EvidenceTable({name: channel}, 0)(pairs.with_score(own))
        channel.forget()
        parts[name, ""] = evidence.prior
        for feature, column in zip(evidence.names, evidence.features.T, strict=True):
            columns[feature] = column
            pieces.setdefault((name, feature.removeprefix(f"{name}/").rpartition(": ")[0]), []).append(feature)
    for scorer in (chain.scorer for chain in matcher.chains if chain.scorer.names):
        for piece, share in _shares(scorer, columns, pieces).items():
            parts[piece] = parts.get(piece, 0) + share / len(matcher.chains)
    return parts


def _shares(
    scorer: Scorer, columns: dict[str, Tensor], pieces: dict[tuple[str, str], list[str]]
) -> dict[tuple[str, str], Tensor]:
    """The pieces are switched on one by one, in both orders. This is exact for a linear scorer, and always adds up."""
    names = scorer.names or ()
    features = torch.stack([columns[name] for name in names], dim=1).float()
    shown = torch.zeros_like(features)
    last = scorer.correction(shown)
    shares = {("", ""): last} | dict.fromkeys(pieces, torch.zeros_like(last))
    # Switching them off in the same order is switching them on in the reverse one.
    for sign, source in ((1, features), (-1, torch.zeros_like(features))):
        for piece, members in pieces.items():
            at = [names.index(name) for name in members]
            shown[:, at] = source[:, at]
            score = scorer.correction(shown)
            shares[piece], last = shares[piece] + sign * (score - last) / 2, score
    return shares
