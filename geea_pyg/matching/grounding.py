"""No certainty from mutual support alone."""

import torch
from scipy.sparse.csgraph import connected_components
from torch import Tensor

from geea_pyg.data import Candidates
from geea_pyg.matching.channels.neighbours.witnesses import WitnessFinder
from geea_pyg.matching.view import Views
from geea_pyg.ops.sparse import matrix

# A neighbour of so many entities and of such a share of all, like a class, singles none of them out.
_HUB, _HUB_SHARE = 50, 0.03


def grounded(views: Views, believed: Candidates, is_root: Tensor) -> Tensor:
    """A mask of the pairs that a chain of witnesses joins to a root: a pair with evidence of its own."""
    found = WitnessFinder(views, believed)(believed.left, believed.right)
    hub = max(_HUB, _HUB_SHARE * min(view.size for view in views))
    is_hub = torch.minimum(views[0].degree[believed.left], views[1].degree[believed.right]) > hub
    plain = ~is_hub[found.pair] & ~is_hub[found.belief]
    edges = matrix(found.pair[plain].cpu(), found.belief[plain].cpu(), (len(believed), len(believed)))
    component = torch.from_numpy(connected_components(edges, directed=False)[1]).to(is_root.device)
    return torch.isin(component, component[is_root]) | is_hub
