import pytest
import torch
from torch.testing import assert_close

from geea_pyg.ops import expand_ranges, find, pointers, segment_logsumexp, segment_rank


@pytest.mark.parametrize("seed", range(5))
def test_groups_match_loops(seed):
    torch.manual_seed(seed)
    index, score = torch.randint(6, (60,)), (3 * torch.randn(60)).round()
    rank, total = segment_rank(score, index), segment_logsumexp(100 * score, index, 7)
    for group in index.unique():
        rows = index == group
        assert rank[rows].tolist() == score[rows].argsort(descending=True, stable=True).argsort().tolist()
        assert_close(total[group], (100 * score[rows]).logsumexp(0))
    assert total[6].exp() == 0


@pytest.mark.parametrize("seed", range(5))
def test_join_matches_nested_loops(seed):
    torch.manual_seed(seed)
    keys, table = torch.randint(8, (15,)), torch.randint(7, (12,)).sort().values
    joined = torch.stack(expand_ranges(pointers(table, 8), keys), dim=1)
    assert joined.tolist() == (keys[:, None] == table).nonzero().tolist()


def test_find():
    hit, place = find(torch.tensor([2, 5, 9]), torch.tensor([9, 1, 10, 2, 6]))
    assert (hit.tolist(), place.tolist()) == ([0, 3], [2, 0])
    assert find(torch.tensor([]), torch.tensor([1]))[0].tolist() == []
