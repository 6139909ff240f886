import os
from pathlib import Path

import pytest
import torch
from torch.utils._python_dispatch import TorchDispatchMode
from torch.utils._pytree import tree_leaves

from geea_pyg import demo_pair


def pytest_runtest_setup(item):
    if item.get_closest_marker("cuda") and not torch.cuda.is_available():
        pytest.skip("no CUDA device")
    if item.get_closest_marker("real_data") and "GEEA_DATA" not in os.environ:
        pytest.skip("GEEA_DATA is not set")


@pytest.fixture(autouse=True)
def seeded():
    torch.manual_seed(0)


@pytest.fixture(params=["cpu", pytest.param("cuda", marks=pytest.mark.cuda)])
def device(request):
    return torch.device(request.param)


@pytest.fixture(scope="session")
def pair():
    return demo_pair(300)


@pytest.fixture
def real_data():
    return Path(os.environ["GEEA_DATA"])


@pytest.fixture
def write(tmp_path):
    def write_file(name, content):
        path = tmp_path / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return path

    return write_file


class LargestTensor(TorchDispatchMode):
    """Records the most elements in any dense tensor that an operator returns, forward or backward."""

    numel = 0

    def __torch_dispatch__(self, func, types, args=(), kwargs=None):
        out = func(*args, **(kwargs or {}))
        dense = [t for t in tree_leaves(out) if type(t) is torch.Tensor and t.layout == torch.strided]
        self.numel = max([self.numel, *(t.untyped_storage().nbytes() // t.element_size() for t in dense)])
        return out


@pytest.fixture
def largest_tensor():
    return LargestTensor
