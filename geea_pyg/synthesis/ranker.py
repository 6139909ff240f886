"""The small network that weighs the clues for a proposed fact."""

import torch
import torch.nn.functional as F
from torch import Tensor
from torch.nn import Linear, Module, Sequential, SiLU

_HIDDEN, _STEPS, _BATCH = 48, 400, 2048
# With fewer true examples than this, the hidden layers would learn them by heart.
_MIN_POSITIVES_FOR_DEPTH = 500


class Ranker(Module):
    """Probabilities from up to ``width`` features, fitted on aligned pairs that are treated as unaligned."""

    mean: Tensor
    spread: Tensor

    def __init__(self, width: int = 24) -> None:
        super().__init__()
        self.register_buffer("mean", torch.zeros(width))
        self.register_buffer("spread", torch.ones(width))
        self.direct, last = Linear(width, 1), Linear(_HIDDEN, 1, bias=False)
        self.deep = Sequential(Linear(width, _HIDDEN), SiLU(), Linear(_HIDDEN, _HIDDEN), SiLU(), last)
        torch.nn.init.zeros_(last.weight)

    def forward(self, features: Tensor) -> Tensor:
        return self._logits(features).sigmoid()

    @torch.enable_grad()
    def fit(self, features: Tensor, truth: Tensor) -> None:
        if len(features) < 2:
            return
        self.mean[: features.size(1)], self.spread[: features.size(1)] = features.mean(0), features.std(0) + 0.05
        self.direct.bias.data.fill_(((truth.sum() + 1) / (len(truth) + 2)).logit())
        # A lone feature keeps its order, so that the M-VAE alone is only calibrated.
        is_deep = features.size(1) > 1 and truth.sum() >= _MIN_POSITIVES_FOR_DEPTH
        optimizer = torch.optim.AdamW((self if is_deep else self.direct).parameters(), weight_decay=0.02)
        for step in range(_STEPS):
            optimizer.param_groups[0]["lr"] = (0.015 if is_deep else 0.05) * (1 - step / _STEPS)
            rows = torch.randint(len(features), (_BATCH,))
            self.zero_grad()
            F.binary_cross_entropy_with_logits(self._logits(features[rows]), truth[rows].float()).backward()
            optimizer.step()

    def _logits(self, features: Tensor) -> Tensor:
        x = (F.pad(features, (0, len(self.mean) - features.size(1))) - self.mean) / self.spread
        return (self.direct(x) + self.deep(x))[:, 0]
