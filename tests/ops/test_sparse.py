import numpy as np
import torch
from scipy.sparse import random_array
from torch.testing import assert_close

from geea_pyg.ops import sparse


def test_row_dots_equal_the_dense_product(monkeypatch):
    monkeypatch.setattr(sparse, "_BLOCK", 50)
    a, b = (random_array((n, 30), density=0.1, rng=n, dtype=np.float32).tocsr() for n in (40, 50))
    i, j = torch.randint(40, (300,)), torch.randint(50, (300,))
    assert_close(sparse.row_dots(a, b, i, j), torch.from_numpy((a @ b.T).toarray())[i, j])


def test_the_inverted_index_finds_the_best_key_within_its_budget(monkeypatch):
    a, b = (random_array((n, 60), density=0.2, rng=n, dtype=np.float32).tocsr() for n in (40, 50))
    queries, keys = torch.arange(5, 40), torch.arange(0, 50, 2)
    query, key = sparse.inverted_top_k(a, queries, b, keys, 1)
    assert query.equal(queries)
    assert key.equal(keys[torch.from_numpy((a @ b.T).toarray())[5:, ::2].argmax(1)])
    monkeypatch.setattr(sparse, "_ALL_POSTINGS", 0)
    monkeypatch.setattr(sparse, "_LEAST_POSTINGS", 4)
    assert sparse.inverted_top_k(a, queries, b, keys, 25)[0].bincount().max() <= 4
