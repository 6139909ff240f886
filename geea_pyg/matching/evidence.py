"""All channels' features of a round's candidates, in one table."""

from collections.abc import Mapping
from typing import NamedTuple

import torch
from torch import Tensor

from geea_pyg.data import Candidates, pair_key
from geea_pyg.errors import InputError
from geea_pyg.matching.channels.base import BoundChannel
from geea_pyg.matching.executor import share
from geea_pyg.ops import find

_PAIRS_PER_CHUNK = 1 << 19


class Evidence(NamedTuple):
    """Per candidate: the ``features`` ``[n, f]`` that ``names`` names, and the log-odds before any learning."""

    names: tuple[str, ...]
    features: Tensor
    prior: Tensor

    def only(self, rows: Tensor) -> "Evidence":
        return Evidence(self.names, self.features[rows], self.prior[rows])


class EvidenceTable:
    """Gathers evidence in chunks and in half precision. What ignores the beliefs is carried over from the last call."""

    def __init__(self, channels: Mapping[str, BoundChannel], base_log_odds: float) -> None:
        self._base = base_log_odds
        self._fixed = {name: channel for name, channel in channels.items() if not channel.follows_beliefs}
        self._moving = {name: channel for name, channel in channels.items() if channel.follows_beliefs}
        self._last: tuple[Tensor, Evidence] | None = None

    def __call__(self, pairs: Candidates) -> Evidence:
        parts = [_gather(self._moving, pairs)] if self._moving else []
        if not (self._moving or self._fixed):
            return Evidence((), pairs.score.new_zeros(len(pairs), 0), torch.full_like(pairs.score, self._base))
        parts += [self._carried_over(pairs)] if self._fixed else []
        features = torch.cat([part.features for part in parts], dim=1) if len(parts) > 1 else parts[0].features
        prior = torch.stack([part.prior for part in parts]).sum(0) + self._base
        return Evidence(tuple(name for part in parts for name in part.names), features, prior)

    def without_beliefs(self, pairs: Candidates) -> Tensor:
        """The prior log-odds by the channels that ignore the beliefs."""
        return (self._carried_over(pairs).prior if self._fixed else 0 * pairs.score) + self._base

    def forget(self) -> None:
        self._last = None

    def _carried_over(self, pairs: Candidates) -> Evidence:
        key = pair_key(pairs.left, pairs.right)
        if self._last is None:
            whole = _gather(self._fixed, pairs)
        else:
            (hit, place), last = find(self._last[0], key), self._last[1]
            missing = torch.ones_like(key, dtype=torch.bool).index_fill_(0, hit, False).nonzero()[:, 0]
            whole = Evidence(
                last.names, last.features.new_empty(len(key), len(last.names)), last.prior.new_empty(len(key))
            )
            whole.features[hit], whole.prior[hit] = last.features[place], last.prior[place]
            if len(missing):
                _, whole.features[missing], whole.prior[missing] = _gather(self._fixed, pairs[missing])
        self._last = key, whole
        return whole


def _gather(channels: Mapping[str, BoundChannel], pairs: Candidates) -> Evidence:
    names: list[str] = []

    def work(part: slice) -> tuple[Tensor, Tensor]:
        own, table = pairs[part], pairs.score.new_empty(0)
        prior = pairs.score.new_zeros(len(own))
        for start in range(0, max(len(own), 1), _PAIRS_PER_CHUNK):
            rows = slice(start, start + _PAIRS_PER_CHUNK)
            columns: dict[str, Tensor] = {}
            for name, channel in channels.items():
                found = channel.features(own[rows])
                _check(name, [*found.columns.values(), found.prior], len(prior[rows]))
                columns |= {f"{name}/{feature}": column.float() for feature, column in found.columns.items()}
                prior[rows] += found.prior
            if not start:
                names[:], table = columns, prior.new_empty(len(own), len(columns), dtype=torch.half)
            if columns:
                table[rows] = torch.stack(list(columns.values())).clamp_(-1e4, 1e4).T
        return table, prior

    features, prior = share(work, len(pairs))
    return Evidence(tuple(names), features, prior)


def _check(name: str, columns: list[Tensor], count: int) -> None:
    if (
        any(column.shape != (count,) for column in columns)
        or not torch.stack([x.sum() for x in columns]).isfinite().all()
    ):
        raise InputError(f"the channel {name!r} must give one finite number per pair, in each feature and the prior")
