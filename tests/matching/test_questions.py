"""The order of the questions, and the audit."""

from dataclasses import replace

import pytest
import torch
from scipy.stats import binomtest

from geea_pyg import KGPair, Task
from geea_pyg.data import Candidates, build_graph
from geea_pyg.matching import Prediction, choose_questions
from geea_pyg.matching.calibration.answers import learn_from_answers
from geea_pyg.matching.calibration.quality import audited_precision
from geea_pyg.matching.lookalikes import Pattern
from geea_pyg.matching.questions import audit_so_far


def predicted(probabilities, triples=(), patterns=()):
    """Entity n has the one candidate n. Each of ``patterns`` is (its rows, its true share)."""
    graph, rows = build_graph(triples, entities=range(len(probabilities))), torch.arange(len(probabilities))
    found = Candidates(rows, rows, torch.tensor(probabilities, dtype=torch.double))
    conflicting = Candidates(rows, rows, rows)[:0]
    for number, (own, _) in enumerate(patterns):
        conflicting += Candidates(rows[own], rows[own], torch.full_like(rows[own], number))
    patterns = [Pattern("differs", len(rows[own]), 0.1, share, 0) for own, share in patterns]
    prediction = Prediction(found[found.score > 0.9], found[:0], found, found[:0], patterns, conflicting)
    return Task.of(KGPair(graph, graph, found.links[:, :0])), prediction


def asked(task, prediction, count, reason):
    questions = choose_questions(task, prediction, count)
    return [row for row, why in zip(questions.links[0].tolist(), questions.reasons, strict=True) if why == reason]


def test_the_most_doubtful_pairs_come_first_and_hopeless_ones_never():
    case = predicted([0.1, 0.0001, 0.5, 0.8, 0.35])
    assert asked(*case, 10, "doubt") == [2, 4, 3, 0]
    assert asked(*case, 2, "doubt") == [2, 4]


def test_of_equal_doubts_the_one_that_bears_on_more_comes_first():
    assert asked(*predicted([0.5] * 8, [(5, "has", leaf) for leaf in (0, 2, 6, 7)]), 8, "doubt")[0] == 5


def test_one_pair_of_each_doubted_pattern_comes_before_all_else():
    patterns = [(slice(0, 2), 0.01), (slice(2, 6), 0.01), (slice(6, 7), 1.0)]
    case = predicted([0.002, 0.001, 0.001, 0.001, 0.003, 0.001, 0.7, 0.5], patterns=patterns)
    questions = choose_questions(*case, 20)
    assert questions.links[0].tolist() == [4, 0, 7, 6]
    assert questions.reasons == ["pattern", "pattern", "doubt", "doubt"]


def test_an_answered_pair_is_not_asked_again():
    task, prediction = predicted([0.5, 0.4, 0.3, 0.999, 0.999])
    links = prediction.candidates.links
    task = replace(task, confirmed=links[:, [0, 3]], different=links[:, [1]])
    assert sorted(choose_questions(task, prediction, 20).links[0].tolist()) == [2, 4]


def test_the_audit_is_spread_over_the_questions_and_over_the_accepted_links():
    case = predicted([*torch.linspace(0.99, 1, 1000).tolist(), *[0.5] * 1000])
    audit = torch.tensor(asked(*case, 1000, "audit"))
    assert audit.max() < 1000
    assert len(audit.unique()) == len(audit) >= 100
    assert (audit // 250).bincount().min() > 0.15 * len(audit)
    assert "audit" in choose_questions(*case, 1000).reasons[:10]


def test_the_audit_counts_only_answers_on_its_own_draw():
    task, prediction = predicted([0.999] * 500)
    drawn = torch.tensor(asked(task, prediction, 200, "audit"))[:20].repeat(2, 1)
    picked = torch.tensor([row for row in range(100) if row not in asked(task, prediction, 200, "audit")]).repeat(2, 1)
    task = replace(task, confirmed=torch.cat([drawn[:, 4:], picked], dim=1), different=drawn[:, :4])
    links = prediction.links
    after = replace(prediction, links=links[~links.among(task.different)], unaided=links)
    assert audit_so_far(task, after) == (16, 0, 20)


@pytest.mark.parametrize(("right", "drawn"), [(0, 10), (17, 20), (50, 50)])
def test_the_audits_interval_is_the_exact_binomial_one(right, drawn):
    found, exact = audited_precision(right, 0, drawn), binomtest(right, drawn).proportion_ci()
    assert [found[key] for key in ("value", "low", "high")] == pytest.approx([right / drawn, *exact], abs=1e-4)


def test_a_skipped_question_widens_the_interval_both_ways():
    skipped, if_wrong, if_right = (audited_precision(*counts) for counts in ((15, 2, 20), (15, 0, 20), (17, 0, 20)))
    assert (skipped["low"], skipped["high"]) == (if_wrong["low"], if_right["high"])


@pytest.mark.parametrize("is_yes", [True, False])
def test_answers_move_all_probabilities_and_keep_their_order(is_yes):
    before = torch.linspace(0.1, 0.9, 9).double()
    after = learn_from_answers(before, torch.full((10,), 0.5).double(), torch.full((10,), is_yes), 0.02)
    assert ((after - before) * (1 if is_yes else -1)).min() > 0.05
    assert after.diff().min() > 0


def test_one_no_to_a_sure_pair_leaves_the_others_sure():
    sure = torch.tensor([0.9999]).double()
    assert learn_from_answers(torch.tensor([0.99]).double(), sure, torch.tensor([False]), 0.02) > 0.98
