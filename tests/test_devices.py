"""CUDA's rules without a card: CPU storages are tagged as CUDA, and whatever CUDA would refuse is refused."""

import pytest
import torch
from torch import Tensor
from torch.overrides import TorchFunctionMode
from torch.utils._pytree import tree_leaves, tree_map
from torch_geometric import EdgeIndex

from geea_pyg import GEEAHead
from geea_pyg.data import LinkLoader
from geea_pyg.evaluation import embedding_metrics
from geea_pyg.nn import FusedGATConv, PosteriorConfig
from geea_pyg.training import PRESETS, train

pytestmark = pytest.mark.filterwarnings("ignore:.*CUDA is not available")

CUDA, CPU = torch.device("cuda", 0), torch.device("cpu")
MAY_MIX = {"copy_", "__set__", "_has_compatible_shallow_copy_type"}
# Their result is a Python value, or has a size that depends on the data, so the host has to wait for the device.
WAITING = {"item", "tolist", "__bool__", "__int__", "__float__", "__index__", "equal"}
WAITING |= {"nonzero", "unique", "unique_consecutive", "bincount", "repeat_interleave", "masked_select"}


def holder(x):
    x = x._data if isinstance(x, EdgeIndex) else x
    return x.untyped_storage() if x.layout == torch.strided else x


def is_tagged(x):
    return getattr(holder(x), "on_cuda", False)


def tag(result):
    for x in tensors(result):
        holder(x).on_cuda = True
    return result


def tensors(*trees):
    return [x for x in tree_leaves(trees, lambda x: isinstance(x, torch.Size)) if isinstance(x, Tensor)]


def names_cuda(value):
    return isinstance(value, str | torch.device) and str(value).startswith("cuda")


class FakeCuda(TorchFunctionMode):
    waits = 0

    def __torch_function__(self, func, types, args=(), kwargs=None):
        name, kwargs = func.__name__, kwargs or {}
        if name in ("_parse_to", "device"):
            return func(*args, **kwargs)
        if name == "__get__":
            return self.attribute(func, args[0])
        if name in ("to", "cpu"):
            return self.move(func, args, kwargs)
        given = tensors(args, kwargs)
        on_cuda = any(map(is_tagged, given))
        if on_cuda:
            self.check(name, args, given)
        if kwargs.get("device") is not None:
            on_cuda, kwargs = names_cuda(kwargs["device"]), kwargs | {"device": CPU}
            if on_cuda and kwargs.get("generator") is not None:
                raise RuntimeError(f"{name} got a CPU generator for a CUDA tensor")
        result = func(*args, **kwargs)
        return tag(result) if on_cuda and name not in MAY_MIX else result

    def attribute(self, func, x):
        answers = {"device": CUDA, "is_cuda": True, "is_cpu": False}
        return (
            answers.get(func.__self__.__name__)
            if is_tagged(x) and func.__self__.__name__ in answers
            else (tag(func(x)) if is_tagged(x) else func(x))
        )

    def move(self, func, args, kwargs):
        x, others = args[0], [*args[1:], *kwargs.values()]
        goals = [is_tagged(v) for v in tensors(others)] + [
            names_cuda(v) for v in others if isinstance(v, str | torch.device)
        ]
        to_cuda = func.__name__ == "to" and (goals or [is_tagged(x)])[0]
        args, kwargs = tree_map(lambda value: CPU if names_cuda(value) else value, (args, kwargs))
        result = func(*args, **kwargs)
        result = result.clone() if to_cuda != is_tagged(x) else result
        return tag(result) if to_cuda else result

    def check(self, name, args, given):
        if name in ("numpy", "__array__"):
            raise TypeError("can't convert a CUDA tensor to numpy")
        if name in ("__getitem__", "__setitem__"):
            self.waits += any(index.dtype == torch.bool for index in tensors(args[1]))
            given = tensors(args[0], args[2:])  # A CUDA tensor takes indices from the CPU, but not the other way round.
        self.waits += name in WAITING
        if name not in MAY_MIX and any(x.dim() and not is_tagged(x) for x in given):
            raise RuntimeError(f"{name} got tensors on both the CPU and CUDA")


@pytest.fixture
def cuda(monkeypatch):
    if torch.cuda.is_available():
        pytest.skip("the tests marked cuda use the real card")
    monkeypatch.setattr(torch.cuda, "is_bf16_supported", lambda **_: False)
    with FakeCuda() as mode:
        yield mode


def test_the_fake_refuses_what_cuda_does(cuda):
    x, rows = torch.ones(3, device=CUDA), torch.arange(3)
    assert ((2 * x[rows]).device, x.cpu().device, rows.to(x).device, rows.device) == (CUDA, CPU, CUDA, CPU)
    for mistake in (lambda: x + rows, lambda: rows[x.long()], lambda: x.index_select(0, rows), lambda: x[1:].numpy()):
        with pytest.raises((RuntimeError, TypeError), match="CUDA"):
            mistake()


@pytest.mark.parametrize("name", [name for name in PRESETS if name.endswith(("-geea", "sea-neoea"))])
def test_presets_train_on_cuda_with_links_from_the_cpu(pair, cuda, name):
    split, preset = pair.split(), PRESETS[name].change(epochs=2)
    model = preset.build(pair.to(CUDA))
    if isinstance(model, GEEAHead):
        model.posterior.config = PosteriorConfig(interval=1, rounds=1)
    result = train(model, pair.to(CUDA), split.train, split.val, preset.config)
    assert result.left.device == CUDA
    metrics = embedding_metrics(result.left, result.right, split.test, pair.pools(split), csls_k=3)
    assert metrics == embedding_metrics(result.left.cpu(), result.right.cpu(), split.test, pair.pools(split), csls_k=3)


def test_a_head_follows_its_model_to_cuda_and_takes_sampled_batches(pair, cuda):
    table, conv = torch.nn.Embedding(300, 8).to(CUDA), FusedGATConv(8, 4, heads=2).to(CUDA)
    head = GEEAHead(conv, pair, 8, posterior=PosteriorConfig(interval=1))
    for batch in LinkLoader(pair.to(CUDA), pair.links[:, :90], batch_size=30):
        left, right = (conv(table(side.n_id), side.edge_index) for side in (batch.left, batch.right))
        loss = head.loss(left, right, batch.links.cpu(), tuple(n_id.cpu() for n_id in batch.n_id)).loss
    assert (loss.device, head.posterior.guesses.device) == (CUDA, CUDA)
    assert head.posterior.guesses.size(1) > 0


def test_a_step_of_the_head_waits_for_the_device_once_per_label_set(pair, cuda):
    head = GEEAHead(torch.nn.Embedding(600, 8).to(CUDA), pair, 8)
    rows, links = torch.arange(600, device=CUDA), pair.links[:, :90].to(CUDA)
    for _ in range(12):
        cuda.waits = 0
        head(rows, links=links)
    assert head.posterior.guesses.size(1) > 0
    assert cuda.waits == 2 * 3 + 1  # Three label sets on each side, and the check of the links.
