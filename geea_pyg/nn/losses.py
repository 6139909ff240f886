"""Alignment losses. They see embeddings and links, never a model."""

import torch
from torch import Tensor

from geea_pyg.data import pair_key
from geea_pyg.ops import pair_l1, top_k

_SHORTLIST_CHANNELS = 192


@torch.no_grad()
def nearest_negatives(left: Tensor, right: Tensor, links: Tensor, k: int = 5) -> Tensor:
    """For both ends of each link, the ``k`` entities of each graph that are nearest by L1 distance.

    Returns ``[3, n]``: the link's number, the end, and the negative. Ends and negatives are rows of
    ``cat([left, right])``. Unlike in RAGA's own code, a known counterpart is never a negative.
    """
    ends = torch.cat([links[0], links[1] + len(left)])
    queries = torch.cat([left[links[0]], right[links[1]]])
    search = {"shortlist": 3 * (k + 1), "shortlist_channels": _SHORTLIST_CHANNELS}
    known = torch.cat([pair_key(ends, ends), pair_key(ends, ends.roll(links.size(1)))])
    groups = []
    for keys, offset in ((left, 0), (right, len(left))):
        found = top_k(queries, keys, k + 1, "l1", **search)[1] + offset
        wrong = ~torch.isin(pair_key(ends.unsqueeze(1), found), known)
        row, column = (wrong & (wrong.cumsum(1) <= k)).nonzero().unbind(1)
        groups.append(torch.stack([row % max(links.size(1), 1), ends[row], found[row, column]]))
    return torch.cat(groups, dim=1)


def l1_margin_loss(left: Tensor, right: Tensor, links: Tensor, negatives: Tensor, margin: float = 3.0) -> Tensor:
    """RAGA's loss: the mean of ``[margin + d(x, y) - d(end, negative)]+`` over :func:`nearest_negatives`."""
    link, end, negative = negatives
    z = torch.cat([left, right])
    distance = pair_l1(z, z, torch.cat([links[0], end]), torch.cat([links[1] + len(left), negative]))
    true, false = distance.split([links.size(1), len(link)])
    return (margin + true.index_select(0, link) - false).relu().sum() / max(len(link), 1)


class NearestNegativeLoss:
    """:func:`l1_margin_loss` as a training objective, with negatives mined every ``refresh`` epochs."""

    def __init__(self, margin: float = 3.0, negatives: int = 5, refresh: int = 10) -> None:
        self.margin, self.negatives, self.refresh = margin, negatives, refresh
        self._mined: Tensor | None = None

    def __call__(self, left: Tensor, right: Tensor, links: Tensor, epoch: int) -> Tensor:
        if self._mined is None or epoch % self.refresh == 0:
            self._mined = nearest_negatives(left, right, links, self.negatives)
        return l1_margin_loss(left, right, links, self._mined, self.margin)
