"""The denominator of a contrastive loss, from half of one symmetric Gram matrix."""

from itertools import combinations_with_replacement
from typing import Any

import torch
from torch import Tensor
from torch.autograd.function import once_differentiable

_CPU_BLOCK, _ACCELERATOR_BLOCK = 640, 8192
# Sums of exp(1 / temperature) must fit float32, which spares a pass for each row's maximum.
_MIN_TEMPERATURE = 1 / 60


def log_partition(z: Tensor, temperature: float) -> Tensor:
    """``out[i] = log sum_{j != i} exp(z[i] . z[j] / temperature)`` for two or more rows of length at most 1.

    Args:
        z: ``[n, d]``.
        temperature: at least 1/60.
    """
    if temperature < _MIN_TEMPERATURE:
        raise ValueError(f"the temperature must be at least {_MIN_TEMPERATURE:.3f}, got {temperature}")
    return _LogPartition.apply(z.to(torch.promote_types(z.dtype, torch.float32)) * temperature**-0.5)


class _LogPartition(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, z: Tensor) -> Tensor:
        step = _CPU_BLOCK if z.is_cpu else _ACCELERATOR_BLOCK
        spans = [slice(start, start + step) for start in range(0, len(z), step)]
        ctx.cells = list(combinations_with_replacement(spans, 2))
        total, blocks = z.new_zeros(len(z)), []
        for rows, columns in ctx.cells:
            block = (z[rows] @ z[columns].T).to(z.dtype).exp_()
            if rows == columns:
                block.fill_diagonal_(0)
            else:
                total[columns] += block.sum(0)
            total[rows] += block.sum(1)
            blocks.append(block)
        ctx.save_for_backward(z, total, *blocks)
        return total.log()

    @staticmethod
    @once_differentiable
    def backward(ctx: Any, grad: Tensor) -> Tensor:
        z, total, *blocks = ctx.saved_tensors
        share, grad_z = grad / total, torch.zeros_like(z)
        for (rows, columns), block in zip(ctx.cells, blocks, strict=True):
            weight = (share[rows, None] + share[columns]).mul_(block)
            grad_z[rows].addmm_(weight, z[columns])
            if rows != columns:
                grad_z[columns].addmm_(weight.T, z[rows])
        return grad_z
