"""Telling copies from look-alikes, among 200 clear links."""

import torch

from geea_pyg.data import Candidates
from geea_pyg.matching import MatcherConfig
from geea_pyg.matching.duplicates import further_partners

LINKS = torch.arange(200)


def rates(claimants, score, side=0):
    """The first left entities each have one more right claimant, with this score."""
    left, right = torch.cat([LINKS, LINKS[:claimants]]), torch.arange(200 + claimants)
    scores = torch.cat([torch.full((200,), 12.0), torch.full((claimants,), score)])
    kinds = torch.zeros(len(right), dtype=torch.long)
    return further_partners(Candidates(left, right, scores), side, kinds, scores / 12, MatcherConfig())


def test_claimants_as_good_as_the_links_are_copies_in_their_own_source():
    assert rates(80, 12.0)[None] == 2 * rates(40, 12.0)[None] > 0
    assert rates(40, 12.0, side=1) == {}


def test_worse_claimants_and_a_stray_copy_are_no_duplicates():
    assert rates(40, 9.0) == rates(2, 12.0) == {}
