"""Alignment losses. They see embeddings and links, never a model.

Those that take ``x`` and ``y`` take the two ends of the links row by row, and leave out links with a zero end.
"""

import math

import torch
import torch.nn.functional as F
from torch import Tensor

from geea_pyg.data import pair_key
from geea_pyg.nn.fusion import present, unit
from geea_pyg.ops import log_partition, pair_l1, top_k

_SHORTLIST_CHANNELS = 192


def _whole_links(*ends: Tensor) -> list[Tensor]:
    """The unit rows at which all of ``ends`` have a vector."""
    rows = torch.stack([present(end) for end in ends]).all(0).nonzero()[:, 0]
    return [F.normalize(end if len(rows) == len(end) else end.index_select(0, rows)) for end in ends]


def contrastive_loss(x: Tensor, y: Tensor, temperature: float = 0.1) -> Tensor:
    """MCLEA's ICL: each end must pick its counterpart by cosine from all other ends, of both graphs.

    Args:
        x, y: ``[links, channels]``, the two ends of the links row by row.
        temperature: divides the cosines.
    """
    x, y = _whole_links(x, y)
    if not len(x):
        return x.sum()
    return log_partition(torch.cat([x, y]), temperature).mean() - (x * y).sum() / (len(x) * temperature)


def blockwise_contrastive_loss(x: Tensor, y: Tensor, temperature: float = 0.1, block: int = 1024) -> Tensor:
    """InfoNCE in both directions, in memory linear in the links: each end picks its counterpart within a block.

    Args:
        x, y: ``[links, channels]``, in random order.
        temperature: divides the cosines.
        block: the most links that are each other's negatives.
    """
    count = max(math.ceil(len(x) / block), 1)
    size = len(x) // count  # Fewer than ``count`` links are left over, and sit this step out.
    x, y = (unit(z[: count * size]).view(count, size, z.size(1)) for z in (x, y))
    whole = (x.detach().any(2) & y.detach().any(2)).to(x.dtype)
    logits = (x / temperature) @ y.mT
    logits = logits.to(torch.promote_types(logits.dtype, torch.float32))
    loss = (logits.logsumexp(1) + logits.logsumexp(2)) / 2 - logits.diagonal(dim1=1, dim2=2)
    return (loss * whole).sum() / whole.sum().clamp(min=1)


def distillation_loss(student: tuple[Tensor, Tensor], teacher: tuple[Tensor, Tensor], temperature: float = 4) -> Tensor:
    """MCLEA's IAL: the mean KL divergence of the student's choices, as in ICL, from the fixed teacher's.

    Args:
        student, teacher: the two ends of the links, row by row, in each one's space.
        temperature: divides the cosines.
    """
    ends = _whole_links(*student, *(end.detach() for end in teacher))
    log_p, log_q = (
        (z @ z.T / temperature).fill_diagonal_(-1e4).log_softmax(1) for z in (torch.cat(ends[:2]), torch.cat(ends[2:]))
    )
    return F.kl_div(log_p, log_q, reduction="sum", log_target=True) / max(len(log_p), 1)


def nca_loss(x: Tensor, y: Tensor, sharpness: float, reward: float = 10) -> Tensor:
    """EVA's loss: soft maxima of the wrong cosines in each row and column, less a reward for the true one.

    Args:
        x, y: ``[links, channels]``, the two ends of the links row by row.
        sharpness: of the soft maxima.
        reward: the weight of the true pair.
    """
    x, y = _whole_links(x, y)
    wrong = ((sharpness * x) @ y.T).fill_diagonal_(-torch.inf).exp()
    rivals = (wrong.sum(1).log1p() + wrong.sum(0).log1p()) / sharpness
    return (rivals - reward * (x * y).sum(1).relu().log1p()).sum() / max(len(x), 1)


def siamese_loss(x: Tensor, y: Tensor, margin: float = 2, batch: int = 32) -> Tensor:
    """MSNEA's loss: the mean over all cosines of their square, or for a link of ``[margin - cosine]+`` squared.

    Links weigh as they would in batches of ``batch``. Among thousands they would weigh so little that the graphs
    would rather be orthogonal to each other.

    Args:
        x, y: ``[links, channels]``, the two ends of the links row by row.
        margin: what a link's cosine is pulled towards.
        batch: the batch size whose balance is kept.
    """
    x, y = _whole_links(x, y)
    true = (x * y).sum(1)
    every_square = ((x.T @ x) * (y.T @ y)).sum()  # Equals |x y'|^2 without that links x links matrix.
    wrong = (every_square - true.square().sum()) / max(len(x) * (len(x) - 1), 1)
    return torch.lerp(wrong, (margin - true).relu().square().sum() / max(len(x), 1), 1 / batch)


def _are_wrong(ends: Tensor, found: Tensor) -> Tensor:
    """Which of each end's ``found`` are neither itself nor a counterpart. Left ends come first, then right ones."""
    known = torch.cat([pair_key(ends, ends), pair_key(ends, ends.roll(len(ends) // 2))])
    return ~torch.isin(pair_key(ends.unsqueeze(1), found), known)


def _as_negatives(ends: Tensor, found: Tensor, chosen: Tensor) -> Tensor:
    row, column = chosen.nonzero().unbind(1)
    return torch.stack([row % max(len(ends) // 2, 1), ends[row], found[row, column]])


@torch.no_grad()
def nearest_negatives(left: Tensor, right: Tensor, links: Tensor, k: int = 5) -> Tensor:
    """For both ends of each link, the ``k`` entities of each graph that are nearest by L1 distance.

    Returns ``[3, n]``: the link's number, the end, and the negative. Ends and negatives are rows of
    ``cat([left, right])``. Unlike in RAGA's own code, a known counterpart is never a negative.

    Args:
        left, right: the embeddings of all entities.
        links: ``[2, n]``.
        k: negatives per end and graph.
    """
    ends = torch.cat([links[0], links[1] + len(left)])
    queries = torch.cat([left[links[0]], right[links[1]]])
    search = {"shortlist": 3 * (k + 1), "shortlist_channels": _SHORTLIST_CHANNELS}
    groups = []
    for keys, offset in ((left, 0), (right, len(left))):
        found = top_k(queries, keys, k + 1, "l1", **search)[1] + offset
        wrong = _are_wrong(ends, found)
        groups.append(_as_negatives(ends, found, wrong & (wrong.cumsum(1) <= k)))
    return torch.cat(groups, dim=1)


def random_negatives(sizes: tuple[int, int], links: Tensor, k: int = 5) -> Tensor:
    """Up to ``k`` random entities of either graph for both ends of each link, laid out as :func:`nearest_negatives`.

    Args:
        sizes: the entities of each graph.
        links: ``[2, n]``.
        k: draws per end.
    """
    ends = torch.cat([links[0], links[1] + sizes[0]])
    found = torch.randint(sum(sizes), (len(ends), k), device=links.device)
    return _as_negatives(ends, found, _are_wrong(ends, found))


def l1_margin_loss(left: Tensor, right: Tensor, links: Tensor, negatives: Tensor, margin: float = 3.0) -> Tensor:
    """RAGA's and GCN-Align's loss: the mean of ``[margin + d(x, y) - d(end, negative)]+`` over the negatives.

    Args:
        left, right: the embeddings of all entities.
        links: ``[2, n]``.
        negatives: from :func:`nearest_negatives` or :func:`random_negatives`.
        margin: how much farther a negative should be.
    """
    link, end, negative = negatives
    z = torch.cat([left, right])
    distance = pair_l1(z, z, torch.cat([links[0], end]), torch.cat([links[1] + len(left), negative]))
    true, false = distance.split([links.size(1), len(link)])
    return (margin + true.index_select(0, link) - false).relu().sum() / max(len(link), 1)
