"""Patterns of conflict among 1,000 likely pairs."""

import torch

from geea_pyg.matching import Difference, MatcherConfig
from geea_pyg.matching.lookalikes import find_patterns

ROWS = torch.arange(1000)
NOBODY = ROWS < 0
SPOUSES, TWINS = ROWS < 100, (ROWS >= 100) & (ROWS < 150)
FIELDS = "first name", "last name", "born", "passport", "town"


def true_shares(conflicts, typos=0.0, seeds=NOBODY, yes=NOBODY, no=NOBODY):
    differences = [Difference(field, "differs", ~NOBODY, conflicts.get(field, NOBODY), "conflict") for field in FIELDS]
    differences += [Difference(field, "has a typo", ~NOBODY, torch.rand(1000) < typos, "typo") for field in FIELDS]
    patterns = find_patterns(differences, torch.full((1000,), 0.98), seeds, yes.long() - no.long(), MatcherConfig())
    return patterns.true_shares(), patterns.found


def test_a_common_conflict_in_clean_data_is_held_back():
    shares, (pattern,) = true_shares({"first name": SPOUSES, "born": SPOUSES})
    assert pattern.differences == "first name differs and born differs"
    assert pattern.expected < 5 < 90 < pattern.pairs
    assert shares[SPOUSES].max() < 0.1
    assert shares[~SPOUSES].min() == 1


def test_errors_that_strike_every_field_alike_are_no_look_alikes():
    shares, found = true_shares({field: torch.rand(1000) < 0.08 for field in FIELDS}, typos=0.15)
    assert len(found) > len(FIELDS)
    assert shares.mean() > 0.98


def test_a_few_more_conflicts_than_expected_are_put_down_to_chance():
    conflicts = {field: ROWS.roll(100 * n) < (10 if n else 30) for n, field in enumerate(FIELDS)}
    shares, found = true_shares(conflicts)
    assert max(pattern.pairs / pattern.expected for pattern in found) > 1.1
    assert shares.min() > 0.95


def test_a_conflict_that_the_seeds_have_too_is_an_error():
    conflicts = {"passport": SPOUSES}
    assert true_shares(conflicts, seeds=ROWS >= 800)[0][SPOUSES].max() < 0.1
    assert true_shares(conflicts, seeds=ROWS % 5 == 0)[0][SPOUSES].min() > 0.9


def test_a_further_difference_does_not_clear_a_look_alike():
    shares, _ = true_shares({"first name": SPOUSES, "town": ROWS % 25 == 0}, seeds=ROWS >= 500)
    assert shares[0] < 0.1
    assert shares[200] > 0.9


def test_one_answer_moves_its_own_pattern_and_no_other():
    conflicts = {"first name": SPOUSES, "passport": TWINS}
    unasked, yes, no = (true_shares(conflicts, **answer)[0] for answer in ({}, {"yes": ROWS == 0}, {"no": ROWS == 0}))
    assert yes[SPOUSES].min() > 0.55
    assert no[SPOUSES].max() < 0.1
    assert yes[TWINS].equal(unasked[TWINS])


def test_answers_that_disagree_leave_the_pattern_in_doubt():
    shares, _ = true_shares({"first name": SPOUSES}, yes=ROWS < 3, no=(ROWS >= 3) & (ROWS < 6))
    assert 0.3 < shares[50] < 0.7


def test_without_differences_there_are_no_patterns():
    shares, found = true_shares({}, typos=0.1)
    assert (found, shares.tolist()) == ([], [1] * 1000)
