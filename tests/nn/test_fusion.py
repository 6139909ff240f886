import pytest
import torch
import torch.nn.functional as F
from torch.testing import assert_close

from geea_pyg.nn import LinearFusion, WeightedConcatFusion, WeightedMeanFusion

CHANNELS = {"a": 6, "b": 6, "c": 4}


@pytest.mark.parametrize("kind", [LinearFusion, WeightedConcatFusion, WeightedMeanFusion])
def test_matches_its_formula_in_any_order_with_absent_parts(kind):
    fusion = kind(CHANNELS)
    for parameter in fusion.parameters():
        torch.nn.init.normal_(parameter)
    parts = {name: torch.randn(3, width) for name, width in reversed(CHANNELS.items())}
    parts["b"][0] = 0
    parts["b"].requires_grad_()
    a, b, c = (F.normalize(parts[name]) for name in CHANNELS)
    if kind is LinearFusion:
        expected = torch.cat([a, b, c], 1) @ fusion.linear.weight.T
    elif kind is WeightedConcatFusion:
        p = fusion.logits.softmax(0)
        expected = torch.cat([p[0] * a, p[1] * b, p[2] * c], 1)
    else:
        p = fusion.logits.softmax(0)
        total = p[0] * a + p[1] * b + p[2] * F.normalize(fusion.widen["c"](c))
        expected = total / torch.stack([p[0] + p[2], p.sum(), p.sum()])[:, None]
    joint = fusion(parts)
    assert_close(joint, expected)
    assert joint.size(1) == fusion.out_channels
    joint.sum().backward()
    assert parts["b"].grad.abs().sum(1).gt(0).tolist() == [False, True, True]
