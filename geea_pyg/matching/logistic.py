"""Logistic regression, which has one solution and so needs no random start."""

import torch
import torch.nn.functional as F
from torch import Tensor


def newton_step(weights: Tensor, x: Tensor, offset: Tensor, label: Tensor, firmness: Tensor, count: Tensor) -> Tensor:
    """Towards the logistic regression on soft labels, with each weight held at zero by its ``firmness``.

    Each row counts ``count`` times.
    """

    def loss(w: Tensor) -> Tensor:
        return (
            F.binary_cross_entropy_with_logits(offset + x @ w, label, count, reduction="sum")
            + firmness @ w.square() / 2
        )

    p = (offset + x @ weights).sigmoid()
    curvature = ((x.T * (count * p * (1 - p))) @ x).double() + firmness.diag()
    step = torch.linalg.solve(curvature, (x.T @ (count * (p - label)) + firmness * weights).double()).float()
    before = loss(weights)
    return next((w for size in range(12) if loss(w := weights - step / 2**size) <= before), weights)
