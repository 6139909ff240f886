import pytest
import torch
import torch.nn.functional as F
from torch.autograd import gradcheck
from torch.testing import assert_close

from geea_pyg.ops import clustered_top_k, pair_l1, pair_similarity, top_k

DENSE = {
    "cosine": lambda a, b: F.normalize(a) @ F.normalize(b).T,
    "dot": lambda a, b: a @ b.T,
    "l1": lambda a, b: -(a[:, None] - b).abs().sum(2),
}


@pytest.mark.parametrize("metric", DENSE)
def test_search_and_pairs_match_the_dense_matrix(metric, device):
    a, b = torch.randn(2200, 3, device=device), torch.randn(2100, 3, device=device)
    dense = DENSE[metric](a, b)
    score, index = top_k(a, b, 3, metric)
    assert_close(score, dense.topk(3).values)
    assert_close(dense.gather(1, index), score)
    i, j = torch.randint(2100, (2, 500), device=device)
    assert_close(pair_similarity(a, b, i, j, metric), dense[i, j])


@pytest.mark.parametrize("channels", [None, 8])
def test_shortlist_finds_the_l1_neighbours(channels):
    points = torch.randn(600, 6) @ torch.randn(6, 40) + 3
    exact = top_k(points[:100], points[100:], 3, "l1")
    assert_close(top_k(points[:100], points[100:], 3, "l1", shortlist=20, shortlist_channels=channels), exact)


def test_k_is_clamped_and_nan_is_refused():
    assert top_k(torch.randn(4, 3), torch.randn(2, 3), 10)[1].shape == (4, 2)
    with pytest.raises(ValueError, match="NaN"):
        top_k(torch.full((4, 3), torch.nan), torch.randn(2, 3), 1)


def test_l1_gradients_with_one_table_and_with_two():
    a, b = (torch.randn(6, 4, dtype=torch.double, requires_grad=True) for _ in range(2))
    i, j = torch.tensor([0, 0, 1, 5, 0]), torch.tensor([1, 2, 0, 3, 1])
    assert gradcheck(lambda a, b: pair_l1(a, b, i, j), (a, b))
    assert gradcheck(lambda a: pair_l1(a, a, i, j), (a,))


def test_clustered_search_finds_nearly_all_close_keys():
    keys = torch.nn.functional.normalize(torch.randn(40, 32).repeat(100, 1) + 0.5 * torch.randn(4000, 32))
    queries = keys[:500] + 0.03 * torch.randn(500, 32)
    score, index = clustered_top_k(queries, keys, 5)
    torch.testing.assert_close(score, (queries[:, None] * keys[index]).sum(2))
    assert (index == top_k(queries, keys, 5, "dot")[1]).float().mean() > 0.97


def test_clustered_search_runs_under_autocast():
    keys = F.normalize(torch.randn(3000, 16))
    with torch.autocast("cpu", torch.bfloat16):
        _, index = clustered_top_k(keys[:200], keys, 2, probes=2)
    assert index[:, 0].equal(torch.arange(200))
