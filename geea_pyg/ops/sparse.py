"""SciPy's sparse matrices, on the CPU: paths through a graph are products, and bags of words are rows."""

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from itertools import pairwise, starmap
from typing import TypeVar

import numpy as np
import torch
from scipy.sparse import csr_array, diags_array
from torch import Tensor

from geea_pyg.ops.segment import random_order, segment_max, segment_rank

_BLOCK = 1 << 21
_ALL_POSTINGS, _LEAST_POSTINGS, _WORTH_RANKING = 20_000_000, 50, 0.25
_Result = TypeVar("_Result")


def matrix(rows: Tensor, columns: Tensor, shape: tuple[int, int], values: Tensor | None = None) -> csr_array:
    """Values in one cell add up. Without values, each cell that is named holds 1."""
    data = np.ones(len(rows), np.float32) if values is None else values.float().numpy()
    out = csr_array((data, (rows.int().numpy(), columns.int().numpy())), shape)
    return out.minimum(1) if values is None else out


def entries(x: csr_array) -> tuple[Tensor, Tensor, Tensor]:
    cells = x.tocoo()
    return torch.from_numpy(cells.row).long(), torch.from_numpy(cells.col).long(), torch.from_numpy(cells.data).float()


def largest(x: csr_array, k: int, strict: bool = False) -> csr_array:
    """The ``k`` largest positive entries of each row; if ``strict``, less any that tie with one that is left out."""
    rows, columns, values = entries(x)
    keep = (segment_rank(values, rows) < k) & (values > 0)
    if strict:
        keep &= values > segment_max(values[~keep], rows[~keep], x.shape[0])[rows]
    return matrix(rows[keep], columns[keep], x.shape, values[keep])


def look_up(x: csr_array, rows: Tensor, columns: Tensor) -> Tensor:
    x.sum_duplicates()  # Sorts each row, which makes the search binary.
    # Copies, because SciPy sets flags on its index arrays, which views of tensors refuse.
    return torch.from_numpy(x[rows.numpy().copy(), columns.numpy().copy()] if len(rows) else np.zeros(0)).float()


def row_sums(x: csr_array) -> np.ndarray:
    return x.sum(axis=1).astype(np.float32)


def scale(x: csr_array, rows: np.ndarray | None = None, columns: np.ndarray | None = None) -> csr_array:
    x = x if rows is None else diags_array(rows.astype(np.float32)) @ x
    return csr_array(x if columns is None else x @ diags_array(columns.astype(np.float32)))


def unit_rows(x: csr_array, slack: float = 0.0) -> csr_array:
    """Rows over their length, which ``slack`` lengthens as one more entry would."""
    x = csr_array(x)
    x.sum_duplicates()
    length = np.sqrt(row_sums(x.power(2)) + np.float32(slack**2)).clip(min=1e-12)
    return csr_array((x.data / np.repeat(length, np.diff(x.indptr)), x.indices, x.indptr), x.shape)


def _in_blocks(work: Callable[[slice], _Result], cost: np.ndarray) -> list[_Result]:
    """``work`` on runs of rows of bounded total cost, on all cores: SciPy releases the interpreter lock."""
    total = np.cumsum(cost, dtype=np.int64)
    cuts = [0, *np.unique(np.searchsorted(total, np.arange(_BLOCK, total[-1:].sum(), _BLOCK))).tolist(), len(cost)]
    with ThreadPoolExecutor(torch.get_num_threads()) as pool:
        return list(pool.map(work, starmap(slice, pairwise(cuts))))


def row_dots(a: csr_array, b: csr_array, i: Tensor, j: Tensor) -> Tensor:
    """The dot product of ``a[i[p]]`` and ``b[j[p]]`` for each pair ``p``."""
    a.sum_duplicates(), b.sum_duplicates()  # Sorted rows are merged in one pass.
    rows, columns, out = i.numpy(), j.numpy(), np.zeros(len(i), np.float32)
    lengths = np.diff(a.indptr)[rows], np.diff(b.indptr)[columns]
    live = np.flatnonzero(np.minimum(*lengths))
    ones = np.ones(a.shape[1], np.float32)

    def work(part: slice) -> None:
        if len(at := live[part]):
            left, right = a[rows[at]], b[columns[at]]
            out[at] = left.multiply(right) @ ones

    _in_blocks(work, (lengths[0] + lengths[1])[live])
    return torch.from_numpy(out)


def inverted_top_k(x: csr_array, queries: Tensor, y: csr_array, keys: Tensor, k: int) -> tuple[Tensor, Tensor]:
    """For the ``queries`` among the rows of ``x``, up to ``k`` of the ``keys`` of ``y`` with a high dot product.

    A query looks up its rarest columns first, until it has met its share of a budget that grows linearly.
    """
    keys = keys[random_order(len(keys), keys.device)]
    postings = csr_array(y[keys.numpy().copy()].T)
    length = np.diff(postings.indptr)
    rarest = np.argsort(length, kind="stable")
    place = np.argsort(rarest).astype(x.indices.dtype)
    x, postings, length = x[queries.numpy().copy()], postings[rarest], length[rarest]
    x = csr_array((x.data, place[x.indices], x.indptr), x.shape)
    x.sort_indices()
    budget = max(_LEAST_POSTINGS, _ALL_POSTINGS // max(len(keys), 1))

    def work(part: slice) -> tuple[Tensor, Tensor]:
        block = x[part]
        spent = np.cumsum(length[block.indices], dtype=np.int64)
        spent -= np.repeat(np.concatenate([[0], spent])[block.indptr[:-1]], np.diff(block.indptr))
        block.data = block.data * (spent <= budget)
        block.eliminate_zeros()
        found = csr_array(block @ postings)
        best = np.maximum.reduceat(np.append(found.data, 0), found.indptr[:-1])
        found.data *= found.data > _WORTH_RANKING * np.repeat(best, np.diff(found.indptr))
        found.eliminate_zeros()
        row, column, _ = entries(largest(found, k))
        return queries[part][row], keys[column]

    found = _in_blocks(work, np.full(len(queries), budget))
    return torch.cat([row for row, _ in found]), torch.cat([column for _, column in found])
