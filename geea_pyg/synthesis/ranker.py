"""The small network that weighs the clues for a proposed fact."""

import torch
import torch.nn.functional as F
from torch import Tensor

from geea_pyg.ops import LinearPlusMLP

_HIDDEN, _STEPS, _BATCH = 48, 400, 2048
# With fewer true examples than this, the hidden layers would learn them by heart.
_MIN_POSITIVES_FOR_DEPTH = 500


class Ranker(LinearPlusMLP):
    """Probabilities from up to ``width`` features, fitted on aligned pairs that are treated as unaligned."""

    def __init__(self, width: int = 24) -> None:
        super().__init__(width, _HIDDEN)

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
        return self.log_odds(F.pad(features, (0, len(self.mean) - features.size(1))))
