"""How much work the refiner spends on each entity."""

from typing import NamedTuple

LARGE = 100_000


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
