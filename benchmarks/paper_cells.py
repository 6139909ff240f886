"""One cell of a paper's table: a preset trained on a dataset, selected on validation links and scored on test links."""

import statistics
from dataclasses import replace
from typing import NamedTuple

import torch

import geea_pyg
from geea_pyg.data import Task
from geea_pyg.datasets import find_dataset
from geea_pyg.evaluation import candidate_metrics, embedding_metrics
from geea_pyg.matching import (
    Matcher,
    assign_roles,
    fine_grained_scores,
    greedy_assignment,
    nearest_candidates,
    structure_channels,
)
from geea_pyg.training import PRESETS, encoder_of, train


def with_head(preset, **arguments):
    return replace(preset, head={**preset.head, **arguments})


def scaled(**weights):
    return lambda preset: with_head(preset, loss_weights=preset.head.get("loss_weights", {}) | weights)


VARIANTS = {
    "": lambda preset: preset,
    "posterior": lambda preset: with_head(preset, posterior=True),
    "no prediction matching": lambda preset: preset.change(alignment_weight=0),
    "no distribution matching": scaled(distribution=0),
    "no prior reconstruction": scaled(prior=0),
    "no post reconstruction": scaled(post=0),
    "head x 10": lambda preset: preset.change(head_weight=10),
    "head x 100": lambda preset: preset.change(head_weight=100),
    "post x 1000": scaled(post=1000),
    "in batch": lambda preset: with_head(preset, in_batch=True, batch_size=512, link_batch_size=512).change(
        head_learning_rate=5e-3
    ),
    "directed": lambda preset: with_head(preset, directed=True),
    "refined": lambda preset: preset,
    "cross flows on guesses": lambda preset: preset.change(guesses_for="head"),
    "all losses on guesses": lambda preset: preset,
}


class Cell(NamedTuple):
    """``seeds`` is the share of the links, or the number of an official fold."""

    dataset: str
    model: str
    seeds: float | int = 0.3
    variant: str = ""
    images: bool = False


def load(cell, args):
    folder, name = find_dataset(cell.dataset, args.data), cell.dataset.partition("/")[2]
    names = images = None
    if PRESETS[cell.model].encoder is geea_pyg.RAGA:
        names = next((args.data / "dbp15k").rglob(f"dbp_{name}.json"))
    if cell.images:
        images = next(args.images.rglob(f"{name}*_id_img_feature_dict.pkl"), args.images / f"{name}.npz")
    return geea_pyg.load_pair(folder, names=names, images=images).to(args.device)


@torch.no_grad()
def refined(head, pair, split, seed):
    """Hits@1 after the refiner, without and with the x -> y reconstruction as a second channel."""
    left, right = head.model()
    joint = {"joint": (head.fuse(left), head.fuse(right))}
    translated = {"x to y": (head.fuse(head.translate(left, "xy")), head.fuse(head.translate(right, "yy")))}
    return {
        name: geea_pyg.refine(pair, channels, split.train, split=split, protocol="test", seed=seed).metrics["hits@1"]
        for name, channels in (("hits@1", joint), ("translated", joint | translated))
    }


def run(cell, seed, args):
    # In float32 like the published figures, whatever the hardware, and with the paper's head.
    pair, preset = load(cell, args), PRESETS[cell.model].change(bfloat16=False)
    preset = VARIANTS[cell.variant](preset if preset.head is None else with_head(preset, posterior=False))
    # The refiner needs about a third of the seeds to itself.
    is_fold, val_ratio = isinstance(cell.seeds, int), 0.32 if cell.variant == "refined" else 0.1
    split = pair.split(fold=cell.seeds + seed) if is_fold else pair.split(cell.seeds, val_ratio, seed=seed)
    torch.manual_seed(seed)
    guesses = None
    if "guesses" in cell.variant:
        task = Task.of(pair, replace(split, val=split.val[:, :0]))
        guesses = Matcher(structure_channels(attribute_keys=True)).guess(task, assign_roles(split.train, seed=seed))
    model = preset.build(pair)
    key = "-".join(map(str, [*cell, seed])).replace("/", "-")
    checkpoint = args.checkpoints / f"{key}.safetensors"
    result = train(model, pair, split.train, split.val, preset.config, guesses=guesses, checkpoint=checkpoint)
    if preset.encoder is geea_pyg.RAGA:
        found = nearest_candidates(result.left, result.right, pair.pools(split, "test"), metric="l1")
        metrics = candidate_metrics(found, split.test)
        for name, scores in (("greedy", found), ("global", fine_grained_scores(found))):
            metrics[name] = candidate_metrics(greedy_assignment(scores), split.test)["hits@1"]
    elif cell.variant == "refined":
        metrics = refined(model, pair, split, seed)
    else:  # OpenEA's figures are by plain similarity, and the GEEA paper's others by CSLS.
        metric = encoder_of(model).metric
        metrics = embedding_metrics(result.left, result.right, split.test, metric=metric, csls_k=0 if is_fold else 3)
    checkpoint.unlink(missing_ok=True)
    return {name: round(value, 4) for name, value in metrics.items()} | {
        "parameters": sum(parameter.numel() for parameter in model.parameters()),
        "best_epoch": result.best_epoch,
        "epochs": len(result.history),
        "seconds_per_epoch": statistics.median([epoch["seconds"] for epoch in result.history] or [0]),
        "validation_mrr": {epoch["epoch"]: round(epoch["mrr"], 3) for epoch in result.history if "mrr" in epoch},
    }
