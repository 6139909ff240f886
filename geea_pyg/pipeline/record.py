"""What ``run.json`` says about a refinement: what may be claimed for it, and in plain words what may not."""

from importlib.metadata import version
from typing import Any

from torch import Tensor

from geea_pyg import __version__
from geea_pyg.data import Candidates, Split
from geea_pyg.evaluation import precision_curves, reliability, weighted_reliability
from geea_pyg.matching import MIN_SEEDS_TO_ESTIMATE, Refinement, estimate_quality, greedy_assignment

_WORTH_PLOTTING = 0.05


def versions() -> dict[str, str]:
    return {"geea_pyg": __version__} | {
        name: version(name) for name in ("torch", "torch-geometric", "numpy", "scipy", "polars")
    }


def describe_refinement(refinement: Refinement, accepted: Candidates, pools: tuple[Tensor, Tensor]) -> dict[str, Any]:
    roles = refinement.roles
    total, trials = roles.seeds.size(1), roles.trial.size(1)
    estimates: dict[str, Any] = {"precision": None, "recall": None, "dangling_share": None}
    messages = []
    if not refinement.has_signal:
        messages.append(
            f"No links were accepted: only {refinement.recovered} of {trials} held-out seeds were found again, which "
            "is no better than guessing. The graphs may be unrelated, or the seeds wrong or too few."
        )
    elif total == 0:
        messages.append("There were no seeds, so these probabilities are unvalidated, and no precision is claimed.")
    elif trials < MIN_SEEDS_TO_ESTIMATE:
        messages.append(
            f"Too few seeds to validate the probabilities or to estimate precision and recall: there are {total}, "
            "and it takes about 240."
        )
    elif len(accepted) and refinement.trial and refinement.dangling:
        quality = estimate_quality(refinement.trial, accepted, pools, refinement.dangling)
        estimates |= {name: interval._asdict() for name, interval in quality.items()}
        estimates["dangling_share"] = {
            "left": round(refinement.dangling.overall[0], 3),
            "right": round(refinement.dangling.overall[1], 3),
        }
    if refinement.has_signal and not len(accepted):
        messages.append(
            "No candidate is sure enough to accept. Add seeds, answer review.tsv, or lower --min-precision."
        )
    seeds = {
        "total": total,
        "fitting": roles.fitting.size(1),
        "trial": trials,
        "trial_recovered": refinement.recovered,
    }
    return {"seeds": seeds, "rounds": refinement.rounds, "estimates": estimates, "messages": messages}


def describe_curves(refinement: Refinement, split: Split) -> dict[str, Any]:
    """Precision against coverage, and reliability on the test links or else on the calibration seeds."""
    found = refinement.candidates[refinement.candidates.score > _WORTH_PLOTTING]
    curves: dict[str, Any] = {"precision": precision_curves(greedy_assignment(found), split.test, split.dangling)}
    if split.test.size(1):
        curves["reliability"] = {"on": "test links", **reliability(found, split.test, split.dangling)._asdict()}
    elif refinement.trial and refinement.dangling and refinement.trial.held.size(1) >= MIN_SEEDS_TO_ESTIMATE:
        pairs, truth, weight = refinement.trial.cases(refinement.dangling)
        bins = weighted_reliability(pairs.score, truth, weight)
        curves["reliability"] = {"on": "seeds that calibrated them", **bins._asdict()}
    return curves
