import pytest
import torch
from torch.autograd import gradcheck
from torch.testing import assert_close

from geea_pyg.ops import edge_dot, sort_edges, weighted_sum


def random_edges(count, device="cpu"):
    source, target = torch.randint(6, (count,), device=device), torch.randint(4, (count,), device=device)
    edges, order = sort_edges(source, target, (7, 5))
    return edges, source[order], target[order]


@pytest.mark.parametrize("count", [0, 1, 20, 60])
def test_products_match_dense_formulas(count, device):
    edges, source, target = random_edges(count, device)
    x, y, weight = (
        torch.randn(shape, dtype=torch.double, device=device, requires_grad=True)
        for shape in ((7, 3), (5, 3), (count,))
    )
    matrix = x.new_zeros(5, 7).index_put((target, source), weight, accumulate=True)
    assert_close(weighted_sum(x, edges, weight), matrix @ x)
    assert_close(edge_dot(x, y, edges), (y @ x.T)[target, source])
    assert gradcheck(lambda x, weight: weighted_sum(x, edges, weight), (x, weight))
    assert gradcheck(lambda x, y: edge_dot(x, y, edges), (x, y))


def test_a_hub_is_summed_in_full_precision():
    edges, _ = sort_edges(torch.zeros(2048, dtype=torch.long), torch.arange(2048), (1, 2048))
    x = torch.ones(1, 4, dtype=torch.bfloat16, requires_grad=True)
    with torch.autocast("cpu"):
        out = weighted_sum(x, edges, torch.ones(2048))
    out.sum().backward()
    assert out.dtype == torch.bfloat16
    assert x.grad.tolist() == [[2048] * 4]


@pytest.mark.parametrize("count", [3, 60])
def test_the_sparse_pattern_is_valid_for_unsorted_and_parallel_edges(count, device):
    edges, source, target = random_edges(count, device)
    x, y = torch.randn(7, 3, device=device), torch.randn(5, 3, device=device)
    with torch.sparse.check_sparse_tensor_invariants():
        assert_close(edge_dot(x, y, edges), (y @ x.T)[target, source])
