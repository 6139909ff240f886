"""What ``run.json`` says about a prediction: what may be claimed for it, and in plain words what may not."""

from importlib.metadata import version
from typing import Any

import polars as pl
import torch

from geea_pyg import __version__
from geea_pyg.data import Candidates, Split, Task, entity_labels, local_names, own_names
from geea_pyg.data.graph import ENTITY
from geea_pyg.data.text import fold, words
from geea_pyg.evaluation import precision_curves, reliability, weighted_reliability
from geea_pyg.matching import Matcher, Prediction
from geea_pyg.matching.calibration.quality import (
    audited_precision,
    excess_of_conflicts,
    harder_share,
    look_harder,
    quality_from_seeds,
    quality_from_trial,
)
from geea_pyg.matching.constraints import constraint_named
from geea_pyg.matching.prediction import MOST_SEEDS
from geea_pyg.matching.questions import audit_so_far
from geea_pyg.matching.view import views_of
from geea_pyg.run.record import Audit, Baseline, Estimates, LookAlikes

_WORTH_PLOTTING, _FEW_CONFLICTS = 0.05, 0.03
_SEEDS_TO_ESTIMATE, _LEAST_AUDIT, _MOST_PATTERNS = 240, 10, 20
_AUDIT = "The questions in review.tsv that are marked audit measure it."


def versions() -> dict[str, str]:
    libraries = "torch", "torch-geometric", "numpy", "scipy", "polars"
    return {"geea_pyg": __version__} | {name: version(name) for name in libraries}


def audit(task: Task, prediction: Prediction, least: int = _LEAST_AUDIT) -> Audit | None:
    """The random audit, once ``least`` of its questions are answered."""
    right, unanswered, drawn = audit_so_far(task, prediction)
    if drawn - unanswered < least:
        return None
    return Audit(answered=drawn - unanswered, right=right, precision=audited_precision(right, unanswered, drawn))


def estimate(matcher: Matcher, task: Task, prediction: Prediction) -> tuple[Estimates, list[str]]:
    """The estimates, and why any is withheld."""
    links, validation, total = prediction.links, matcher.validation, task.same.size(1)
    estimates = Estimates(precision=None, recall=None, dangling_share=None, audit=audit(task, prediction))
    seeds = prediction.unaided[prediction.unaided.among(task.same)]
    are_few = validation.calibration < matcher.config.least_calibration_seeds
    if not validation.has_signal:
        return estimates, [
            f"No links were accepted: only {validation.recovered} of {validation.calibration} held-out seeds were "
            "found again, which is no better than guessing. The graphs may be unrelated, or the seeds wrong or too few."
        ]
    if not len(links):
        return estimates, [
            "No candidate is sure enough to accept. Add seeds, answer review.tsv, or lower --min-precision."
        ]
    if not total:
        message = "There were no seeds, so these probabilities are unvalidated, and no precision is claimed."
    elif (total < _SEEDS_TO_ESTIMATE or len(seeds) < matcher.config.least_calibration_seeds) and are_few:
        message = (
            f"Too few seeds to validate the probabilities or to estimate precision and recall: there are {total}, "
            f"and it takes about {_SEEDS_TO_ESTIMATE}."
        )
    elif look_harder(*(harder := _harder_share(matcher, task, links))):
        message = "No precision is claimed: by their values, the seeds are easier pairs than the new links."
    elif (conflicts := _excess_of_conflicts(task, prediction))[0] > max(3 * conflicts[1], _FEW_CONFLICTS):
        message = f"No precision is claimed: about {conflicts[0]:.0%} of the new links differ as the seeds do not."
    else:
        if matcher.trial is not None and matcher.calibration is not None:
            degrees = [view.degree for view in views_of(task)]
            quality = quality_from_trial(matcher.trial, matcher.calibration, links, task.pools, degrees)
            matchable = min(len(task.pools[side]) * (1 - x.overall) for side, x in matcher.calibration.dangling.items())
        else:
            quality, matchable = quality_from_seeds(links, seeds.score), float(prediction.candidates.score.sum())
        estimates["precision"], estimates["recall"] = quality
        # Any link that is unlike the seeds may be a look-alike.
        unlike = max(conflicts[0] + 1.96 * conflicts[1], 1.3 * harder[0], 0)
        quality[0]["low"] = round(max(quality[0]["low"] - unlike, 0), 4)
        shares = (round(max(1 - matchable / len(pool), 0), 3) for pool in task.pools)
        estimates["dangling_share"] = dict(zip(("left", "right"), shares, strict=True))
        return estimates, []
    return estimates, [message if estimates["audit"] else f"{message} {_AUDIT}"]


def _excess_of_conflicts(task: Task, prediction: Prediction) -> tuple[float, float]:
    in_links = int(prediction.links.among(prediction.conflicting.links).sum())
    seeds = min(task.same.size(1), MOST_SEEDS)
    return excess_of_conflicts(in_links, len(prediction.links), sum(x.in_seeds for x in prediction.patterns), seeds)


def _harder_share(matcher: Matcher, task: Task, links: Candidates) -> tuple[float, float]:
    """By the channels that single pairs out. An encoder has seen the seeds, so it is not asked."""
    samples, found = [pairs.shuffled()[:5000].sorted() for pairs in (links, Candidates.of(task.same))], [(0.0, 0.0)]
    for channel in matcher.bound(task).values():
        if channel.distinctive() is not None:
            new, known = map(channel.similarity, samples)
            found += [] if new is None or known is None else [harder_share(new, known)]
    return max(found)


def describe_look_alikes(prediction: Prediction) -> list[LookAlikes]:
    held = (x for x in prediction.patterns if x.true_share < 0.5 <= x.pairs)
    return [
        LookAlikes(
            differences=x.differences,
            pairs=round(x.pairs + 0.01),
            expected=round(x.expected, 2),
            true_share=round(x.true_share, 3),
        )
        for x in sorted(held, key=lambda x: -x.pairs)[:_MOST_PATTERNS]
    ]


def equal_names(task: Task, links: Candidates) -> Baseline | None:
    """The simplest method there is, to hold the run against."""
    sides = []
    for graph, pool in zip(task.graphs, task.pools, strict=True):
        table = pl.DataFrame(
            {"label": entity_labels(graph), "own": own_names(graph), "id": local_names(graph[ENTITY].ids)}
        )
        table = table.with_row_index("row")[pool.cpu().numpy()].filter(
            (pl.col("label") != pl.col("id")) | (pl.col("own") != "")
        )
        table = table.select("row", name=words(fold(table["label"].to_list())).list.join(" "))
        if not len(table):
            return None
        sides.append(table.filter(pl.col("name").is_unique() & (pl.col("name") != "")))
    pairs = sides[0].join(sides[1], on="name").select("row", "row_right").cast(pl.Int64).to_numpy().T
    return Baseline(
        links=pairs.shape[1], accepted=int(links.among(torch.tensor(pairs, device=links.left.device)).sum())
    )


def describe_curves(matcher: Matcher, task: Task, prediction: Prediction, split: Split) -> dict[str, dict[str, Any]]:
    """Precision against coverage, and reliability on the test links or else on the calibration seeds."""
    found = prediction.candidates[prediction.candidates.score > _WORTH_PLOTTING]
    best = constraint_named(matcher.cardinality(task)).assign(found, 0)
    curves: dict[str, dict[str, Any]] = {"precision": precision_curves(best, split.test, split.dangling)}
    if split.test.size(1):
        curves["reliability"] = {"on": "test links", **reliability(found, split.test, split.dangling)._asdict()}
    elif (
        matcher.trial
        and matcher.calibration
        and matcher.validation.calibration >= matcher.config.least_calibration_seeds
    ):
        pairs, truth, weight = matcher.trial.cases(matcher.calibration, [view.degree for view in views_of(task)])
        bins = weighted_reliability(pairs.score, truth, weight)
        curves["reliability"] = {"on": "seeds that calibrated them", **bins._asdict()}
    return curves
