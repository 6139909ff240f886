import pytest
import torch
from torch.testing import assert_close
from torch_geometric.nn import SAGEConv

from geea_pyg import GEEAHead, InputError
from geea_pyg.evaluation import embedding_metrics
from geea_pyg.training import TrainConfig, adopt, embed, load_weights, train


class Sage(torch.nn.Module):
    def __init__(self):
        super().__init__()
        self.table, self.conv = torch.nn.Embedding(600, 32), SAGEConv(-1, 32, root_weight=False)

    def forward(self, edge_index, n_id):
        return self.conv(self.table(n_id), edge_index)


@pytest.mark.parametrize("with_head", [False, True])
def test_a_lazy_module_trains_resumes_and_loads(pair, tmp_path, with_head, device):
    def build():
        return GEEAHead(Sage(), pair, 32) if with_head else Sage()

    def fit(model, epochs):
        config = TrainConfig(epochs=epochs, learning_rate=0.05, validate_every=15)
        return train(model, pair.to(device), split.train, split.val, config, checkpoint=tmp_path / "run")

    split, model = pair.split(0.5), build()
    first = fit(build(), 15)
    result = fit(model, 30)
    assert result.history[:15] == first.history
    before, after = (
        embedding_metrics(*z, split.test)["mrr"] for z in (embed(adopt(build(), pair)), (result.left, result.right))
    )
    assert after > 3 * before
    fresh = build()
    load_weights(fresh, pair, tmp_path / "run")
    assert_close(fresh.state_dict(), model.state_dict(), check_device=False)
    assert isinstance(model.model if with_head else model, Sage)


def test_inputs_are_given_or_found_by_name(pair):
    class Odd(torch.nn.Embedding):
        def forward(self, rows):
            return super().forward(rows).chunk(2)

    model, config = Odd(600, 4), TrainConfig(epochs=1)
    with pytest.raises(InputError, match=r"Odd.forward needs 'rows'.*inputs="):
        train(model, pair, pair.links)
    assert_close(train(model, pair, pair.links, config=config, inputs=[torch.arange(600)]).right, model.weight[300:])
    with pytest.raises(ValueError, match="500 rows, but the graphs have 300 "):
        train(torch.nn.Embedding(600, 4), pair, pair.links, inputs=[torch.arange(500)])


def test_a_module_never_sees_the_pairs_links(pair):
    class Curious(torch.nn.Embedding):
        def forward(self, pair):
            seen.append(pair.links.size(1))
            return self.weight

    seen = []
    train(Curious(600, 4), pair, pair.links[:, :9], config=TrainConfig(epochs=1))
    assert set(seen) == {0}
