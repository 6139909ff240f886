"""Small helpers on SciPy's sparse matrices, in which paths through a graph are products."""

import numpy as np
import torch
from scipy.sparse import csr_array, diags_array
from torch import Tensor

from geea_pyg.ops import segment_rank


def matrix(rows: Tensor, columns: Tensor, shape: tuple[int, int], values: Tensor | None = None) -> csr_array:
    """Values in one cell add up. Without values, each cell that is named holds 1."""
    data = np.ones(len(rows), np.float32) if values is None else values.float().numpy()
    out = csr_array((data, (rows.numpy(), columns.numpy())), shape)
    return out.minimum(1) if values is None else out


def entries(x: csr_array) -> tuple[Tensor, Tensor, Tensor]:
    cells = x.tocoo()
    return torch.from_numpy(cells.row).long(), torch.from_numpy(cells.col).long(), torch.from_numpy(cells.data).float()


def largest(x: csr_array, k: int) -> csr_array:
    """The ``k`` largest positive entries of each row."""
    rows, columns, values = entries(x)
    keep = (segment_rank(values, rows) < k) & (values > 0)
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
