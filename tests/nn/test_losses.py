"""Each loss against its formula, written out cell by cell, in values and in gradients."""

import pytest
import torch
import torch.nn.functional as F
from torch.testing import assert_close

from geea_pyg.nn import (
    contrastive_loss,
    distillation_loss,
    l1_margin_loss,
    nca_loss,
    nearest_negatives,
    random_negatives,
    siamese_loss,
)


def choices(x, y, temperature):
    """Each end's log-probabilities over all other ends."""
    z = torch.cat([x, y])
    others = ~torch.eye(len(z), dtype=torch.bool, device=z.device)
    return (z @ z.T / temperature)[others].view(len(z), -1).log_softmax(1)


def dense_icl(x, y):
    n, rows = len(x), torch.arange(len(x), device=x.device)
    return F.nll_loss(choices(x, y, 0.1), torch.cat([rows + n - 1, rows]))


def dense_ial(x, y):
    log_p, log_q = choices(x, y, 4), choices(F.normalize(x[:, :3]), F.normalize(y[:, :3]), 4).detach()
    return (log_q.exp() * (log_q - log_p)).sum(1).mean()


def dense_nca(x, y):
    s = x @ y.T
    wrong = (15 * s).exp() * (1 - torch.eye(len(s), device=s.device))
    return ((1 + wrong.sum(1)).log() / 15 + (1 + wrong.sum(0)).log() / 15 - 10 * (1 + s.diag().relu()).log()).mean()


def dense_siamese(x, y):
    s = x @ y.T
    return torch.where(torch.eye(len(s), dtype=torch.bool, device=s.device), (2 - s).relu(), s).square().mean()


LOSSES = {
    "icl": (contrastive_loss, dense_icl),
    "ial": (lambda x, y: distillation_loss((x, y), (x[:, :3], y[:, :3])), dense_ial),
    "nca": (lambda x, y: nca_loss(x, y, 15), dense_nca),
    "siamese": (lambda x, y: siamese_loss(x, y, batch=max(len(x) - 2, 1)), dense_siamese),
}


@pytest.mark.parametrize("name", LOSSES)
@pytest.mark.parametrize("links", [1, 7, 700])
def test_matches_its_formula_and_skips_absent_ends(name, links, device):
    fast, dense = LOSSES[name]
    x, y = torch.randn(2, links + 2, 8, dtype=torch.double, device=device)
    x[0], y[1] = 0, 0
    ends = x.requires_grad_(), y.requires_grad_()
    loss, expected = fast(x, y), dense(F.normalize(x[2:]), F.normalize(y[2:]))
    assert_close(loss, expected)
    assert_close(torch.autograd.grad(loss, ends), torch.autograd.grad(expected, ends))
    assert fast(x[:2], y[:2]) == 0


def test_random_negatives_are_never_the_end_or_its_counterpart():
    link, end, negative = random_negatives((2, 2), torch.tensor([[0], [1]]), k=50)
    assert (set(link.tolist()), set(end.tolist()), set(negative.tolist())) == ({0}, {0, 3}, {1, 2})


def test_negatives_are_the_nearest_wrong_entities():
    left, right = torch.randn(12, 4), torch.randn(10, 4)
    links = torch.tensor([[0, 5], [3, 1]])
    right[3] = left[0] + 0.01
    z = torch.cat([left, right])
    expected = set()
    for link, (x, y) in enumerate([(0, 15), (5, 13)]):
        for end in (x, y):
            for graph in (range(12), range(12, 22)):
                nearest = sorted(set(graph) - {x, y}, key=lambda other: (z[end] - z[other]).abs().sum())
                expected |= {(link, end, other) for other in nearest[:3]}
    assert set(map(tuple, nearest_negatives(left, right, links, 3).T.tolist())) == expected


def test_margin_loss_matches_its_formula():
    left, right = (torch.randn(12, 4, requires_grad=True) for _ in range(2))
    links = torch.tensor([[0, 5, 7], [3, 1, 2]])
    link, end, negative = negatives = nearest_negatives(left, right, links)
    z = torch.cat([left, right])
    true = (left[links[0]] - right[links[1]]).abs().sum(1)
    expected = (1 + true[link] - (z[end] - z[negative]).abs().sum(1)).relu().mean()
    loss = l1_margin_loss(left, right, links, negatives, margin=1)
    assert_close(loss, expected)
    assert_close(torch.autograd.grad(loss, (left, right)), torch.autograd.grad(expected, (left, right)))
