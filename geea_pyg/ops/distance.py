"""Similarities between embeddings, in blocks or for listed pairs. Higher always means closer."""

from collections.abc import Iterator
from typing import Any, Literal

import torch
import torch.nn.functional as F
from torch import Tensor
from torch.autograd.function import once_differentiable

from geea_pyg.ops.aggregate import edge_dot, sort_edges

Metric = Literal["cosine", "dot", "l1"]

# Cells per temporary. On a CPU, small ones are recycled by the allocator and stay in cache.
_BLOCK_CELLS = {"cpu": 1 << 22}
_GATHER_CELLS = {"cpu": 1 << 18}
_ACCELERATOR_CELLS = 1 << 27


def _rows_per(cells: dict[str, int], like: Tensor, width: int) -> int:
    return max(1, cells.get(like.device.type, _ACCELERATOR_CELLS) // max(width, 1))


def _scaled(x: Tensor, metric: Metric) -> Tensor:
    if metric not in ("cosine", "dot", "l1"):
        raise ValueError(f"metric must be 'cosine', 'dot' or 'l1', got {metric!r}")
    x = x.to(torch.promote_types(x.dtype, torch.float32))
    if not x.detach().sum().isfinite():
        raise ValueError("the embeddings hold NaN or infinite values; check the model that made them")
    return F.normalize(x) if metric == "cosine" else x


def similarity_blocks(queries: Tensor, keys: Tensor, metric: Metric = "cosine") -> Iterator[Tensor]:
    """The queries x keys similarity matrix, some rows at a time. ``l1`` is the negated distance.

    Args:
        queries, keys: ``[n, d]`` and ``[m, d]``.
        metric: ``cosine``, ``dot`` or ``l1``.
    """
    queries, keys = _scaled(queries.detach(), metric), _scaled(keys.detach(), metric)
    for block in queries.split(max(64, _rows_per(_BLOCK_CELLS, keys, len(keys)))):
        yield torch.cdist(block, keys, p=1).neg_() if metric == "l1" else block @ keys.T


def pair_similarity(a: Tensor, b: Tensor, i: Tensor, j: Tensor, metric: Metric = "cosine") -> Tensor:
    """The similarity of ``a[i[p]]`` and ``b[j[p]]`` for each pair ``p``.

    Args:
        a, b: ``[n, d]`` and ``[m, d]``.
        i, j: the pairs' rows in each.
        metric: ``cosine``, ``dot`` or ``l1``.
    """
    a, b = _scaled(a, metric), _scaled(b, metric)
    if metric == "l1":
        return -pair_l1(a, b, i, j)
    edges, order = sort_edges(j, i, (len(b), len(a)))
    return a.new_empty(len(i)).index_copy(0, order, edge_dot(b, a, edges))


def pair_l1(a: Tensor, b: Tensor, i: Tensor, j: Tensor) -> Tensor:
    """``|a[i[p]] - b[j[p]]|_1`` for each pair ``p``, differentiable, without a pairs x channels tensor.

    Args:
        a, b: ``[n, d]`` and ``[m, d]``.
        i, j: the pairs' rows in each.
    """
    return _PairL1.apply(a, None if b is a else b, i, j)


class _PairL1(torch.autograd.Function):
    """``b`` is None when both ends index ``a``; one gradient buffer then serves both."""

    @staticmethod
    def forward(ctx: Any, a: Tensor, b: Tensor | None, i: Tensor, j: Tensor) -> Tensor:
        ctx.save_for_backward(a, b, i, j)
        b = a if b is None else b
        step = _rows_per(_GATHER_CELLS, a, a.size(1))
        out = a.new_empty(len(i))
        for rows, columns, part in zip(i.split(step), j.split(step), out.split(step), strict=True):
            torch.sum(a.index_select(0, rows).sub_(b.index_select(0, columns)).abs_(), 1, out=part)
        return out

    @staticmethod
    @once_differentiable
    def backward(ctx: Any, grad: Tensor) -> tuple[Tensor, Tensor | None, None, None]:
        a, b, i, j = ctx.saved_tensors
        shared = b is None
        grad_a = torch.zeros_like(a)
        b, grad_b = (a, grad_a) if shared else (b, torch.zeros_like(b))
        # Under a margin loss most pairs are past the margin and carry no gradient.
        for active in grad.nonzero()[:, 0].split(_rows_per(_GATHER_CELLS, a, a.size(1))):
            rows, columns = i[active], j[active]
            slope = a.index_select(0, rows).sub_(b.index_select(0, columns)).sign_().mul_(grad[active, None])
            grad_a.index_add_(0, rows, slope)
            grad_b.index_add_(0, columns, slope, alpha=-1)
        return grad_a, None if shared else grad_b, None, None
