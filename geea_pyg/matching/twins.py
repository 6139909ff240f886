"""Entities that nothing tells apart."""

from collections.abc import Sequence

from torch import Tensor

from geea_pyg.matching.view import GraphView
from geea_pyg.ops import segment_sum

_RADIUS = 6


def count_twins(view: GraphView, signatures: Sequence[tuple[Tensor, Tensor]], among: Tensor) -> Tensor:
    """For each entity, how many of the masked entities ``among`` look just like it, itself included.

    This is Weisfeiler-Lehman colouring. Each of ``signatures`` is (entities, labels), and sets the first colours.
    """
    colour = view.head.new_zeros(view.size)
    for entity, label in signatures:
        colour = mix(colour + segment_sum(mix(label), entity, view.size))
    relation = mix(view.relation)
    for _ in range(_RADIUS):
        colour = mix(colour + segment_sum(mix(colour[view.tail] ^ relation), view.head, view.size))
    _, group = colour.unique(return_inverse=True)
    return segment_sum(among.long(), group, view.size)[group].clamp(min=1)


def mix(x: Tensor) -> Tensor:
    """A 64-bit hash of each integer; overflow is intended."""
    for factor in (0x2545F4914F6CDD1D, 0x5851F42D4C957F2D):
        x = (x + 1) * factor
        x = x ^ (x >> 29)
    return x
