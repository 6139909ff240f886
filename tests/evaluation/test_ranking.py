import pytest
import torch
import torch.nn.functional as F

from geea_pyg.data import Candidates
from geea_pyg.evaluation import candidate_metrics, embedding_metrics, link_metrics, reliability


def diagonal(n):
    return torch.arange(n).repeat(2, 1)


def listed(matrix):
    left, right = torch.ones_like(matrix).nonzero().T
    return Candidates(left, right, matrix.flatten())


@pytest.mark.parametrize("csls_k", [0, 3])
@pytest.mark.parametrize("pool", [2100, 2400])
def test_matches_the_dense_formula(csls_k, pool):
    left = torch.randn(2400, 8, dtype=torch.double)
    right = left + 0.5 * torch.randn_like(left)
    score = F.normalize(left[:pool]) @ F.normalize(right[:pool]).T
    if csls_k:
        score = 2 * score - score.topk(3, 1).values.mean(1, keepdim=True) - score.topk(3, 0).values.mean(0)
    rank = (score >= score.diag()[:, None]).sum(1)[:2100].double()
    expected = {
        "hits@1": (rank <= 1).double().mean(),
        "hits@10": (rank <= 10).double().mean(),
        "mrr": (1 / rank).mean(),
    }
    pools = None if pool == 2100 else (torch.arange(pool), torch.arange(pool))
    metrics = embedding_metrics(left, right, diagonal(2100), pools, csls_k=csls_k)
    assert metrics == pytest.approx({name: float(value) for name, value in expected.items()})


@pytest.mark.parametrize("options", [{}, {"csls_k": 10}, {"metric": "l1"}])
def test_a_constant_model_scores_at_chance(options):
    chance = {"hits@1": 1 / 50, "hits@10": 10 / 50, "mrr": sum(1 / rank for rank in range(1, 51)) / 50}
    assert embedding_metrics(torch.ones(50, 4), torch.ones(50, 4), diagonal(50), **options) == pytest.approx(chance)
    assert candidate_metrics(listed(torch.ones(50, 50)), diagonal(50)) == pytest.approx(chance)


@pytest.mark.parametrize("seed", range(5))
def test_permuting_ids_changes_nothing_even_with_ties(seed):
    torch.manual_seed(seed)
    left, right = torch.randint(2, (2, 60, 3)).float()
    rows, columns = torch.randperm(60), torch.randperm(60)
    links = torch.stack([rows.argsort(), columns.argsort()])
    expected = embedding_metrics(left, right, diagonal(60), metric="dot")
    assert embedding_metrics(left[rows], right[columns], links, metric="dot") == pytest.approx(expected)
    assert candidate_metrics(listed(left[rows] @ right[columns].T), links) == pytest.approx(expected)


def test_tying_a_rival_with_the_winner_lowers_every_metric():
    score = torch.eye(3)
    clear = candidate_metrics(listed(score), diagonal(3), ks=[1])
    score[0, 2] = 1
    assert clear == {"hits@1": 1, "mrr": 1}
    assert candidate_metrics(listed(score), diagonal(3), ks=[1]) == pytest.approx({"hits@1": 2.5 / 3, "mrr": 2.75 / 3})


def test_any_true_partner_is_a_hit_and_an_unlisted_one_a_miss():
    links = torch.tensor([[0, 0, 1], [0, 1, 2]])
    found = Candidates(torch.tensor([0, 0, 1]), torch.tensor([0, 1, 0]), torch.tensor([0.1, 0.9, 1]))
    assert candidate_metrics(found, links) == {"hits@1": 0.5, "hits@10": 0.5, "mrr": 0.5}
    pools = torch.arange(2), torch.arange(2)
    assert embedding_metrics(torch.eye(3)[[1, 2]], torch.eye(3), links, pools)["hits@10"] == 0.5


def test_nan_is_an_error():
    with pytest.raises(ValueError, match="NaN"):
        embedding_metrics(torch.full((3, 2), torch.nan), torch.ones(3, 2), diagonal(3))
    with pytest.raises(ValueError, match="NaN"):
        candidate_metrics(listed(torch.full((3, 3), torch.nan)), diagonal(3))


def test_links_are_judged_only_where_the_truth_is_known():
    links = Candidates(torch.tensor([0, 1, 7, 8]), torch.tensor([0, 5, 7, 8]), torch.tensor([0.9, 0.7, 0.2, 0.2]))
    assert link_metrics(links, diagonal(4)) == {"precision": 1 / 2, "recall": 1 / 4, "f1": 2 / 6}
    dangling = torch.tensor([7]), torch.tensor([9])
    assert link_metrics(links, diagonal(4), dangling)["precision"] == 1 / 3
    curve = reliability(links, diagonal(4), dangling, bins=2)
    assert (curve.claimed, curve.observed, curve.pairs) == (pytest.approx([0.2, 0.8]), [0, 0.5], [1, 2])
