import pytest
from torch.testing import assert_close

from geea_pyg import RAGA
from geea_pyg.data import name_features
from geea_pyg.nn import Batch
from geea_pyg.training import PRESETS, embed


@pytest.mark.parametrize(("options", "width"), [({}, 432), ({"relation_channels": 0}, 32), ({"gcn_layers": 0}, 432)])
def test_every_weight_of_each_variant_learns(pair, options, width):
    model = RAGA(pair, features=name_features(*pair.graphs, 16), **options)
    model.loss(Batch(model(), None, pair.links)).backward()
    assert model.channels == {"entity": width}
    assert all(parameter.grad.abs().sum() > 0 for parameter in model.parameters())


def test_init_emb_returns_the_features(pair):
    assert_close(embed(PRESETS["init-emb"].build(pair)), name_features(*pair.graphs))
