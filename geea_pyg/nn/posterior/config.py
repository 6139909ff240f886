"""The settings of posterior matching."""

from dataclasses import dataclass


@dataclass(frozen=True, kw_only=True)
class PosteriorConfig:
    """Settings of :class:`PosteriorMatching`. The defaults were chosen on validation links.

    Attributes:
        interval: the training steps before the first guesses, and between updates. Later gaps grow to a quarter of
            the steps so far, so that a long run spends little on guessing.
        rounds: how often an update scores its candidates. Each round carries the beliefs one triple further.
        no_match: the CSLS score that a pair must beat to be likelier than no match at all. Raise it, to about 0.1, for
            fewer and surer guesses where most entities have no counterpart.
        min_probability: the least probability of a guess.
        temperature: of the contrastive loss on the guesses.
        batch_size: the most guesses per step.
        negatives: how many other guesses each one is contrasted with.
        model_weight, profile_weight, neighbour_weight: of the three similarities that score a pair. The model's counts
            least, because it has learned the last guesses, right or wrong.
    """

    interval: int = 10
    rounds: int = 3
    no_match: float = 0.0
    min_probability: float = 0.3
    temperature: float = 0.1
    batch_size: int = 16384
    negatives: int = 1024
    model_weight: float = 0.3
    profile_weight: float = 1.0
    neighbour_weight: float = 2.0

    def __post_init__(self) -> None:
        for name in ("interval", "rounds", "temperature", "batch_size", "negatives"):
            if getattr(self, name) <= 0:
                raise ValueError(f"{name} must be positive, got {getattr(self, name)}")
