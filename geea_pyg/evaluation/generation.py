"""How good synthesised entities are. Facts are (entity, label) pairs, whatever the label stands for."""

import torch
import torch.nn.functional as F
from torch import Tensor

from geea_pyg.data import Candidates, pair_key, split_key
from geea_pyg.ops import segment_rank, segment_sum


def fact_metrics(predicted: Candidates, truth: Tensor, k: int = 10, threshold: float = 0.5) -> dict[str, float]:
    """Scores of ranked facts against the true ones ``[2, n]``.

    ``recall@k`` is the hits among an entity's best ``k``, over the smaller of ``k`` and its number of true facts,
    and ``precision@k`` those hits over ``k``; both are means over the entities that have a true fact. Precision,
    recall and F1 pool all facts whose score reaches ``threshold``.

    Args:
        predicted: facts as (entity, label), with scores.
        truth: the true facts.
        k: how many facts of each entity count.
        threshold: the score from which a fact is claimed.
    """
    owner, _ = split_key(pair_key(truth[0], truth[1]).unique())
    if not len(owner):
        raise ValueError("there are no true facts to evaluate on")
    predicted = predicted.shuffled()
    size, hit = max(int(owner.max()) + 1, predicted.sizes[0]), predicted.among(truth)
    count = torch.bincount(owner, minlength=size)
    top = segment_sum((hit & (segment_rank(predicted.score, predicted.left) < k)).double(), predicted.left, size)
    stated = predicted.score >= threshold
    correct, claimed = int((hit & stated).sum()), int(stated.sum())
    return {
        f"recall@{k}": float((top / count.clamp(max=k))[count > 0].mean()),
        f"precision@{k}": float(top[count > 0].mean()) / k,
        "precision": correct / max(claimed, 1),
        "recall": correct / len(owner),
        "f1": 2 * correct / (claimed + len(owner)),
    }


def prior_reconstruction_error(logits: Tensor, truth: Tensor) -> float:
    """PRE: the binary cross-entropy summed over all of ``logits`` ``[entities, labels]``, per true fact, in nats.

    Args:
        logits: the predicted log-odds of every fact.
        truth: the true facts ``[2, n]``, as (entity, label).
    """
    entity, label = split_key(pair_key(truth[0], truth[1]).unique())
    return float((F.softplus(logits).sum(dtype=torch.double) - logits[entity, label].sum()) / len(entity))


def reconstruction_error(rebuilt: Tensor, true: Tensor) -> float:
    """RE: the mean squared distance between the rows at unit length; 2 for unrelated ones.

    Args:
        rebuilt, true: embeddings ``[n, channels]``, row by row.
    """
    return float((F.normalize(rebuilt) - F.normalize(true)).square().sum(1).mean())


def frechet_distance(generated: Tensor, real: Tensor) -> float:
    """FID: the squared Fréchet distance between Gaussians fitted to the two sets of rows.

    Args:
        generated, real: embeddings of one width.
    """
    a, b = (x.double().T.cov().reshape(x.size(1), -1) for x in (generated, real))
    values, vectors = torch.linalg.eigh(a)
    root = vectors * values.clamp(min=0).sqrt()
    shared = torch.linalg.eigvalsh(root.T @ b @ root).clamp(min=0).sqrt().sum()
    return float((generated.mean(0) - real.mean(0)).square().sum() + a.trace() + b.trace() - 2 * shared)


def sample_metrics(samples: list[frozenset[object]], real: list[frozenset[object]]) -> dict[str, float]:
    """For entities as sets of facts: the shares of the samples that copy no real entity, that are distinct, and both.

    ``diversity`` counts each different sample once.

    Args:
        samples, real: the invented and the real entities.
    """
    known, distinct = set(real), set(samples)
    return {
        "novelty": sum(sample not in known for sample in samples) / len(samples),
        "diversity": len(distinct) / len(samples),
        "novel_and_distinct": len(distinct - known) / len(samples),
    }
