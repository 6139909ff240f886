"""Both scorers on invented evidence, of which the prior reads only the weak part."""

import pytest
import torch

from geea_pyg import InputError, KGPair, Matcher, Task
from geea_pyg.data import Candidates, build_graph
from geea_pyg.matching import BoundChannel, Channel, Features, OneToOne
from geea_pyg.matching.scorer import PairScorer
from geea_pyg.matching.self_taught import SelfTaughtScorer

SIZE, SEEDS, MATCHABLE = 700, 300, 600
GAPS = {"weak": 1.5, "strong": 3.0, "noise": 0.0}


class Invented(Channel):
    """Row n is row n, unless it dangles."""

    name = "invented"

    def __init__(self):
        is_true = (torch.arange(SIZE) < MATCHABLE).diag()
        self.columns = {name: 0.5 * torch.randn(SIZE, SIZE) + gap * is_true for name, gap in GAPS.items()}
        self.proposed = (is_true | (torch.rand(SIZE, SIZE) < 5 / SIZE)).nonzero().T

    def bind(self, task):
        return BoundInvented(task, self)


class BoundInvented(BoundChannel):
    def __init__(self, task, channel):
        super().__init__(task)
        self.channel = channel

    def propose(self, open_left, open_right):
        left, right = pairs = self.channel.proposed
        return pairs[:, open_left[left] & open_right[right]]

    def features(self, pairs):
        columns = {name: x[pairs.left, pairs.right] for name, x in self.channel.columns.items()}
        return Features(columns, 6 * columns["weak"])


@pytest.fixture(scope="module", params=[PairScorer, SelfTaughtScorer])
def fitted(request):
    torch.manual_seed(0)
    graph, seeds = build_graph([], entities=range(SIZE)), torch.arange(SEEDS * (request.param is PairScorer))
    task = Task.of(KGPair(graph, graph, seeds.repeat(2, 1)))
    matcher = Matcher([Invented()]).fit(task)
    assert type(matcher.chains[0].scorer) is request.param
    # Calibration could make up for a scorer that has learned nothing.
    matcher.calibration = None
    return matcher, task


def errors(found):
    """Among the entities that are never seeds."""
    found = found[(found.left >= SEEDS) & (found.score > 0.5)]
    right = int(((found.left == found.right) & (found.left < MATCHABLE)).sum())
    return len(found) - right + MATCHABLE - SEEDS - right


def test_fitting_finds_the_feature_that_the_prior_ignores(fitted):
    matcher, task = fitted
    pairs = Candidates.of(matcher.channels["invented"].proposed)
    prior = matcher.bound(task)["invented"].features(pairs).prior + matcher.config.base_log_odds
    unlearned = pairs.with_score(OneToOne().balance(pairs.with_score(prior)).log_odds.sigmoid())
    assert errors(matcher.predict(task).candidates) < errors(unlearned) / 5


def test_dangling_entities_stay_without_a_partner_and_the_others_get_theirs(fitted):
    found = fitted[0].predict(fitted[1]).candidates
    assert found.score[found.left >= MATCHABLE].sum() < 0.1 * (SIZE - MATCHABLE)
    assert found.score[(found.left == found.right) & (found.left < MATCHABLE)].mean() > 0.9


def test_other_features_are_refused(fitted):
    matcher, task = fitted
    channel = matcher.channels["invented"]
    with pytest.MonkeyPatch.context() as patch:
        patch.setitem(channel.columns, "new", channel.columns["noise"])
        with pytest.raises(InputError, match=r"other features .* 'invented/new'"):
            matcher.predict(task)
