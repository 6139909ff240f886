"""Where half precision pays."""

import torch


def has_fast_bfloat16(device: torch.device) -> bool:
    """Whether the hardware multiplies bfloat16 itself. Emulated, it is slower than float32.

    Args:
        device: where the products would run.
    """
    if device.type == "cuda":
        return torch.cuda.is_bf16_supported(including_emulation=False)
    # The public torch.cpu.get_capabilities is missing from the older releases that we support.
    return device.type == "cpu" and getattr(torch.cpu, "_is_avx512_bf16_supported", bool)()
