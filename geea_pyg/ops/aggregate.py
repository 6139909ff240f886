"""Sparse-dense products that allocate nothing of size edges x channels or nodes x nodes.

``weighted_sum`` and ``edge_dot`` are each other's gradients. Both compute in at least float32 with
autocast off, because half-precision sums spoil hubs.
"""

import warnings
from typing import Any

import torch
import torch.nn.functional as F
from torch import Tensor
from torch.autograd.function import once_differentiable
from torch_geometric import EdgeIndex


# The compiler cannot trace an EdgeIndex through these, and has no better kernels for them.
@torch.compiler.disable
def sort_edges(source: Tensor, target: Tensor, size: tuple[int, int]) -> tuple[EdgeIndex, Tensor]:
    """Edges sorted by target, as the products below take them, and the permutation that sorted them.

    Args:
        source, target: the ends of each edge.
        size: the numbers of sources and of targets.
    """
    target, order = target.sort(stable=True)
    return EdgeIndex(torch.stack([source[order], target]), sparse_size=size, sort_order="col"), order


@torch.compiler.disable
def weighted_sum(x: Tensor, edges: EdgeIndex, weight: Tensor) -> Tensor:
    """``out[t] = sum(weight[e] * x[s])`` over the edges ``e = (s, t)``.

    Shapes: ``x`` ``[sources, d]``, ``edges`` ``[2, E]`` sorted by target, ``weight`` ``[E]``;
    the result is ``[targets, d]``.

    Args:
        x: the sources' rows.
        edges: from :func:`sort_edges`.
        weight: one per edge, in that order.
    """
    dtype = torch.promote_types(x.dtype, torch.float32)
    return _WeightedSum.apply(x.to(dtype), weight.to(dtype), edges).to(x.dtype)


@torch.compiler.disable
def edge_dot(x_source: Tensor, x_target: Tensor, edges: EdgeIndex, coalesced: bool = False) -> Tensor:
    """``out[e] = x_source[s] . x_target[t]`` for the edges ``e = (s, t)``.

    Args:
        x_source, x_target: ``[sources, d]`` and ``[targets, d]``.
        edges: ``[2, E]``, sorted by target.
        coalesced: each target's sources are known to be sorted and distinct, which saves a sort.
    """
    dtype = torch.promote_types(x_source.dtype, torch.float32)
    return _EdgeDot.apply(x_source.to(dtype), x_target.to(dtype), edges, coalesced).to(x_source.dtype)


def _sum(x: Tensor, edges: EdgeIndex, weight: Tensor, reverse: bool = False) -> Tensor:
    (pointer, index), order = edges.get_csr() if reverse else edges.get_csc()
    weight = weight if order is None else weight[order]
    with torch.autocast(x.device.type, enabled=False):
        # Detached inputs select the kernel that keeps no bookkeeping for a backward pass.
        return F.embedding_bag(
            index,
            x.detach().contiguous(),
            pointer,
            mode="sum",
            per_sample_weights=weight.detach().contiguous(),
            include_last_offset=True,
        )


def _dot(x_source: Tensor, x_target: Tensor, edges: EdgeIndex, coalesced: bool = False) -> Tensor:
    (source, target), size, cell = edges.as_tensor(), (len(x_target), len(x_source)), None
    if not len(source):
        return x_source.new_zeros(0)
    if not coalesced:  # A CSR matrix holds each cell once, and a row's cells in order.
        key = target * size[1] + source
        if not (key.is_cpu and (key.diff() > 0).all()):
            key, cell = key.unique(return_inverse=True)
            source, target = key % size[1], key // size[1]
    pointer = torch.searchsorted(target.contiguous(), torch.arange(size[0] + 1, device=target.device))
    with torch.autocast(x_source.device.type, enabled=False), warnings.catch_warnings():
        warnings.filterwarnings("ignore", message="Sparse")
        values = x_source.new_zeros(len(source))
        pattern = torch.sparse_csr_tensor(pointer, source.contiguous(), values, size, device=values.device)
        dots = torch.sparse.sampled_addmm(pattern, x_target, x_source.T, beta=0).values()
    return dots if cell is None else dots[cell]


class _WeightedSum(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, x: Tensor, weight: Tensor, edges: EdgeIndex) -> Tensor:
        ctx.save_for_backward(x, weight)
        ctx.edges = edges
        return _sum(x, edges, weight)

    @staticmethod
    @once_differentiable
    def backward(ctx: Any, grad: Tensor) -> tuple[Tensor | None, Tensor | None, None]:
        x, weight = ctx.saved_tensors
        grad = grad.contiguous()
        grad_x = _sum(grad, ctx.edges, weight, reverse=True) if ctx.needs_input_grad[0] else None
        grad_weight = _dot(x, grad, ctx.edges) if ctx.needs_input_grad[1] else None
        return grad_x, grad_weight, None


class _EdgeDot(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, x_source: Tensor, x_target: Tensor, edges: EdgeIndex, coalesced: bool) -> Tensor:
        ctx.save_for_backward(x_source, x_target)
        ctx.edges = edges
        return _dot(x_source, x_target, edges, coalesced)

    @staticmethod
    @once_differentiable
    def backward(ctx: Any, grad: Tensor) -> tuple[Tensor, Tensor, None, None]:
        x_source, x_target = ctx.saved_tensors
        return _sum(x_target, ctx.edges, grad, reverse=True), _sum(x_source, ctx.edges, grad), None, None
