"""Where half precision pays."""

import torch

from geea_pyg.errors import InputError


def has_fast_bfloat16(device: torch.device) -> bool:
    """Whether the hardware multiplies bfloat16 itself. Emulated, it is slower than float32.

    Args:
        device: where the products would run.
    """
    if device.type == "cuda":
        return torch.cuda.is_bf16_supported(including_emulation=False)
    # The public torch.cpu.get_capabilities is missing from the older releases that we support.
    return device.type == "cpu" and getattr(torch.cpu, "_is_avx512_bf16_supported", bool)()


def usable_device(name: str) -> torch.device:
    """The device of that name, if it is there and has double precision.

    Args:
        name: such as ``cpu`` or ``cuda:1``.
    """
    try:
        # Probabilities are balanced in double precision, which Apple's GPUs lack.
        torch.zeros(1, dtype=torch.double, device=name).item()
    except (RuntimeError, AssertionError, ImportError, TypeError) as error:
        raise InputError(f"the device {name!r} is not available here, or lacks float64; use cpu") from error
    return torch.device(name)
