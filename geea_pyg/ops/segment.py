"""Reductions over groups of rows, and the index arithmetic of joins."""

import torch
from torch import Tensor


def segment_sum(values: Tensor, index: Tensor, size: int) -> Tensor:
    """``out[g]`` is the sum of the rows of ``values`` whose ``index`` is ``g``.

    Args:
        values: ``[rows, ...]``.
        index: the group of each row.
        size: the number of groups.
    """
    out = values.new_zeros((size, *values.shape[1:]))
    return out.scatter_add_(0, index.view(-1, *[1] * (values.dim() - 1)).expand_as(values), values)


def segment_max(values: Tensor, index: Tensor, size: int, floor: float = 0) -> Tensor:
    """``out[g]`` is the largest of ``floor`` and the ``values`` whose ``index`` is ``g``.

    Args:
        values: one per row.
        index: the group of each row.
        size: the number of groups.
        floor: also the result for an empty group.
    """
    return values.new_full((size,), floor).scatter_reduce_(0, index, values, "amax")


def segment_logsumexp(values: Tensor, index: Tensor, size: int) -> Tensor:
    """Log-sum-exp per group; hugely negative but finite for an empty one.

    Args:
        values: one per row.
        index: the group of each row.
        size: the number of groups.
    """
    top = segment_max(values.detach(), index, size, floor=-1e30)
    total = segment_sum((values - top[index]).exp(), index, size)
    return top + total.clamp(min=1).log()


def segment_rank(score: Tensor, index: Tensor) -> Tensor:
    """Each row's place in its group by falling score, from 0. Tied rows keep their order.

    Args:
        score: one per row.
        index: the group of each row.
    """
    # Float bits, with negative numbers flipped, sort as integers, so one radix sort orders both keys.
    bits = (-score.float() + 0.0).view(torch.int32).long()
    key = (index << 32) + torch.where(bits < 0, ~bits, bits + (1 << 31))
    order = key.argsort(stable=True)
    count = torch.bincount(index)
    start = count.cumsum(0) - count
    place = torch.arange(len(index), device=index.device) - start[index[order]]
    return torch.empty_like(place).scatter_(0, order, place)


def top_rows(score: Tensor, index: Tensor, k: int) -> Tensor:
    """The ``k`` best rows of each group, by group and then best first.

    Args:
        score: one per row.
        index: the group of each row.
        k: the most rows per group.
    """
    place = segment_rank(score, index)
    rows = (place < k).nonzero()[:, 0]
    return rows[(index[rows] * k + place[rows]).argsort()]


def pointers(index: Tensor, size: int) -> Tensor:
    """Where each group starts once the rows are sorted by ``index``, and where the last ends.

    Args:
        index: the group of each row.
        size: the number of groups.
    """
    return torch.cat([index.new_zeros(1), torch.bincount(index, minlength=size).cumsum(0)])


def expand_ranges(pointer: Tensor, groups: Tensor) -> tuple[Tensor, Tensor]:
    """Join: every ``(i, row)`` with ``pointer[groups[i]] <= row < pointer[groups[i] + 1]``, sorted by i.

    Args:
        pointer: from :func:`pointers`.
        groups: the groups to list, in any order and with repeats.
    """
    end = pointer[1:].index_select(0, groups)
    count = end - pointer.index_select(0, groups)
    owner = torch.repeat_interleave(count)
    shift = (end - count.cumsum(0)).index_select(0, owner)
    return owner, shift.add_(torch.arange(len(owner), device=owner.device))


def find(sorted_keys: Tensor, queries: Tensor) -> tuple[Tensor, Tensor]:
    """The positions of the queries that occur in ``sorted_keys``, and where they occur.

    Args:
        sorted_keys: distinct and rising.
        queries: in any order.
    """
    if len(sorted_keys) == 0:
        return queries[:0], queries[:0]
    place = torch.searchsorted(sorted_keys, queries).clamp_(max=len(sorted_keys) - 1)
    hit = (sorted_keys.index_select(0, place) == queries).nonzero()[:, 0]
    return hit, place.index_select(0, hit)


def random_order(size: int, device: torch.device) -> Tensor:
    """One fixed random permutation, so that whatever breaks ties by position cannot profit from the ids.

    Args:
        size: its length.
        device: where it is put. It is the same on all.
    """
    return torch.randperm(size, generator=torch.Generator().manual_seed(0), device="cpu").to(device)
