"""Both scorers on invented evidence, of which the prior knows little."""

import pytest
import torch
from torch.testing import assert_close

from geea_pyg import InputError
from geea_pyg.data import Candidates
from geea_pyg.matching import MatcherConfig, OneToOne
from geea_pyg.matching.evidence import Evidence
from geea_pyg.matching.rounds import Given, Round
from geea_pyg.matching.scorer import PairScorer
from geea_pyg.matching.self_taught import SelfTaughtScorer

SIZE, RIVALS, SEEDS, MATCHABLE = 600, 5, 150, 450


def invented_round(fitting):
    """Entity n is entity n, unless it dangles. The prior reads a weak feature, and a better one is there to learn."""
    rivals = torch.stack([torch.arange(SIZE).repeat(RIVALS), torch.randint(SIZE, (SIZE * RIVALS,))])
    pairs = Candidates.of(torch.cat([torch.arange(MATCHABLE).repeat(2, 1), rivals], dim=1).unique(dim=1), 0.0)
    is_true = (pairs.left == pairs.right) & (pairs.left < MATCHABLE)
    features = 0.5 * torch.randn(len(pairs), 3) + is_true[:, None] * torch.tensor([0.7, 2.5, 0])
    evidence = Evidence(("weak", "strong", "noise"), features, 3 * features[:, 0] - 2)
    seeds, nobody = torch.arange(fitting).repeat(2, 1), torch.zeros_like(is_true)
    given = Given(seeds[:, :0], seeds[:, :0], seeds, seeds[:, :0])
    pools, degrees = [torch.arange(SIZE)] * 2, [torch.ones(SIZE)] * 2
    return Round(0, pairs, evidence, given, OneToOne(), nobody, nobody, pools, degrees), is_true


@pytest.fixture(scope="module", params=[PairScorer, SelfTaughtScorer])
def fitted(request):
    torch.manual_seed(0)
    scorer = request.param(MatcherConfig())
    round, is_true = invented_round(SEEDS if request.param is PairScorer else 0)
    with torch.no_grad():
        for _ in range(2):
            scorer.fit(round)
    return scorer, round, is_true


def errors(round, score, is_true):
    return int(((round.balance(score).log_odds > 0) != is_true)[round.pairs.left >= SEEDS].sum())


@torch.no_grad()
def test_fitting_finds_the_feature_that_the_prior_ignores(fitted):
    scorer, round, is_true = fitted
    assert errors(round, scorer(round.evidence), is_true) < errors(round, round.evidence.prior, is_true) / 5


@torch.no_grad()
def test_dangling_entities_stay_without_a_partner(fitted):
    scorer, round, _ = fitted
    probability = round.balance(scorer(round.evidence)).log_odds.sigmoid()
    assert probability[round.pairs.left >= MATCHABLE].sum() < 0.1 * (SIZE - MATCHABLE)


@torch.no_grad()
def test_a_scorer_gives_the_prior_until_it_gets_a_state(fitted):
    scorer, round, _ = fitted
    fresh = type(scorer)(scorer.config)
    assert fresh(round.evidence).equal(round.evidence.prior)
    fresh.load_state_dict(scorer.state_dict())
    assert_close(fresh(round.evidence), scorer(round.evidence), atol=0, rtol=0)


def test_other_features_are_refused(fitted):
    scorer, round, _ = fitted
    with pytest.raises(InputError, match=r"other features .* 'new'"):
        scorer(round.evidence._replace(names=("weak", "strong", "new")))
