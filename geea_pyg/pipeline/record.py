"""What ``run.json`` says about a refinement: what may be claimed for it, and in plain words what may not."""

from importlib.metadata import version
from typing import Any

from torch import Tensor

from geea_pyg import __version__
from geea_pyg.data import Candidates
from geea_pyg.matching import MIN_SEEDS_TO_ESTIMATE, Refinement, SeedRoles, estimate_quality


def versions() -> dict[str, str]:
    return {"geea_pyg": __version__} | {name: version(name) for name in ("torch", "torch-geometric", "numpy", "scipy")}


def describe_refinement(
    refinement: Refinement, roles: SeedRoles, accepted: Candidates, pools: tuple[Tensor, Tensor]
) -> dict[str, Any]:
    total, trials = roles.seeds.size(1), roles.trial.size(1)
    estimates: dict[str, Any] = {"precision": None, "recall": None, "dangling_share": None}
    messages = []
    if not refinement.has_signal:
        messages.append(
            f"No links were accepted: only {refinement.recovered} of {trials} held-out seeds were found again, which "
            "is no better than guessing. The graphs may be unrelated, or the seeds wrong or too few."
        )
    elif total == 0:
        messages.append("There were no seeds, so nothing validated these probabilities, and no precision is claimed.")
    elif trials < MIN_SEEDS_TO_ESTIMATE:
        messages.append(
            f"Too few seeds to validate the probabilities or to estimate precision and recall: {trials} of {total} "
            f"could be held out for it, and it takes {MIN_SEEDS_TO_ESTIMATE} (about 240 seeds in all)."
        )
    elif len(accepted) and refinement.trial and refinement.dangling:
        quality = estimate_quality(refinement.trial, accepted, pools)
        estimates |= {name: interval._asdict() for name, interval in quality.items()}
        estimates["dangling_share"] = {
            "left": round(refinement.dangling[0], 3),
            "right": round(refinement.dangling[1], 3),
        }
    if refinement.has_signal and not len(accepted):
        messages.append("No candidate is sure enough to accept. Add seeds, or ask for a lower minimum precision.")
    seeds = {
        "total": total,
        "fitting": roles.fitting.size(1),
        "trial": trials,
        "trial_recovered": refinement.recovered,
    }
    return {"seeds": seeds, "rounds": refinement.rounds, "estimates": estimates, "messages": messages}
