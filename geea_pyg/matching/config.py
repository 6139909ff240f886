"""The modelling constants of the matcher, each with its reason."""

from dataclasses import dataclass
from typing import NamedTuple

from geea_pyg.errors import InputError

LARGE = 100_000


@dataclass(frozen=True, kw_only=True)
class MatcherConfig:
    """Settings of a :class:`Matcher`. One set of defaults serves all data.

    Attributes:
        min_precision: accept as many links as keep their expected precision at this.
        least_probability: no link is accepted below this, however sure the others are: it would be a coin flip.
        seed: fixes every random choice.
        held_out_share: the seeds that are kept from the anchors. More would slow the spread of beliefs.
        calibration_share: of those, the ones that calibrate. The rest fit the scorer.
        least_calibration_seeds: fewer can validate nothing. This many are held out of about 240 seeds.
        most_fitting_seeds: a round fits the scorer to a sample of this size, which is plenty for its few weights.
        base_log_odds: a pair without any evidence, as one of some thousands of possible partners.
        believed: the log-odds (3%) from which a pair is evidence for its neighbours. Fainter ones cost only time.
        believed_alone: the same (27%) for a scorer that teaches itself. Fainter pairs would talk each other up.
        settled: the log-odds (95%) from which a pair's ends stop searching.
        possible: the log-odds (0.3%) down to which a pair stays a candidate.
        kept_rivals: the candidates that an open entity keeps in any case, so that the scorer sees what loses.
        min_rounds, max_rounds: beliefs need a few rounds to reach most entities, and from 1% of seeds some twenty.
        growth: rounds go on while the number of confident links grows by this factor.
        final_rounds: the rounds that are averaged, so that a pair that comes and goes ends up uncertain.
        learning_rate: of the scorer that learns from seeds. It falls over the rounds.
        full_trust_seeds: with fewer fitting seeds that scorer moves less far from the prior.
        trusted: a channel that ranks this share of the seeds first can start a run by itself.
        weight_prior: how firmly the self-taught scorer holds each weight at the prior's, as one over its variance.
        weight_prior_per_link: and how much more for each link. Its own beliefs are less news than true labels.
        least_dangling: the share without a counterpart that self-teaching assumes at least. At none, the last
            two entities would be linked for want of others.
        least_duplicates: a source with fewer copies per link counts as clean. Namesakes make that many.
        copies_per_clear_one: only about a third of a source's copies are clearly as good as its other links.
        mistaken_answers: people slip, so this share of a review's answers is taken to be wrong when learning from it.
        conflict_floor: the share of true links in which a clean field is replaced all the same.
        conflicts_when_dirty: and how many more if every link has typos or other wording.
        conflict_slack: errors come in clusters, so each difference of a true link may be this much
            likelier than if they were independent.
    """

    min_precision: float = 0.95
    least_probability: float = 0.55
    seed: int = 0
    held_out_share: float = 0.32
    calibration_share: float = 0.4
    least_calibration_seeds: int = 30
    most_fitting_seeds: int = 8000
    base_log_odds: float = -9.0
    believed: float = -3.5
    believed_alone: float = -1.0
    settled: float = 3.0
    possible: float = -5.8
    kept_rivals: int = 4
    min_rounds: int = 3
    max_rounds: int = 20
    growth: float = 1.03
    final_rounds: int = 2
    learning_rate: float = 7e-3
    full_trust_seeds: int = 40
    trusted: float = 0.3
    weight_prior: float = 1.0
    weight_prior_per_link: float = 0.001
    least_dangling: float = 0.03
    least_duplicates: float = 0.02
    copies_per_clear_one: float = 3.0
    mistaken_answers: float = 0.05
    conflict_floor: float = 1e-4
    conflicts_when_dirty: float = 0.03
    conflict_slack: float = 2.5

    def __post_init__(self) -> None:
        if not 0 <= self.min_precision <= 1:
            raise InputError(f"the minimum precision must lie between 0 and 1, got {self.min_precision}")
        if not 0 <= self.seed < 2**32:
            raise InputError(f"the random seed must lie between 0 and {2**32 - 1}, got {self.seed}")


class Effort(NamedTuple):
    """Limits per entity, which keep a round linear in the graphs.

    Attributes:
        chains: runs to average. A chain locks in a few errors early on; with other seeds held out, it makes others.
        joined_pairs: the pairs that the join may look at.
        from_join, from_search: the new candidates per round.
        least_degree: entities with fewer neighbours leave the search to the join, which finds the same for them.
        once_settled: the candidates that an entity keeps when it is sure of one.
    """

    chains: int = 2
    joined_pairs: int = 100
    from_join: int = 12
    from_search: int = 10
    least_degree: int = 0
    once_settled: int = 4


LEAN = Effort(chains=1, joined_pairs=40, from_join=10, from_search=4, least_degree=3, once_settled=2)


def choose_effort(entities: int) -> Effort:
    """Beyond ``LARGE`` entities in both graphs together, time matters more than the last point of Hits@1."""
    return Effort() if entities <= LARGE else LEAN
