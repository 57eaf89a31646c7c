"""Linear layers with weights prepacked for oneDNN, which multiplies a few rows about twice as fast on x86.

This is the only module that calls torch's private operators, and it does nothing where they are missing or disagree
with `nn.Linear`.
"""

from functools import cache

import torch
from torch import Tensor, nn

TYPICAL_ROW_COUNT = 24  # tokens in a query


class PackedLinear(nn.Module):
    def __init__(self, layer: nn.Linear) -> None:
        super().__init__()
        self.packed_weight = torch.ops.mkldnn._reorder_linear_weight(layer.weight, TYPICAL_ROW_COUNT)
        self.bias = layer.bias

    def forward(self, x: Tensor) -> Tensor:
        return torch.ops.mkldnn._linear_pointwise(x, self.packed_weight, self.bias, "none", [], "")


@cache
def is_packing_supported() -> bool:
    if not torch.backends.cpu.get_cpu_capability().startswith("AVX"):
        return False
    with torch.random.fork_rng(devices=[]):
        layer = nn.Linear(16, 16).requires_grad_(False)
        x = torch.randn(1, 3, 16)
    try:
        return torch.allclose(PackedLinear(layer)(x), layer(x), atol=1e-5)
    except (AttributeError, RuntimeError):
        return False


def pack_linear_layers(module: nn.Module) -> None:
    """Replaces every `nn.Linear` in a frozen module on the CPU."""
    if is_packing_supported():
        for parent in list(module.modules()):
            for name, layer in parent.named_children():
                if isinstance(layer, nn.Linear):
                    setattr(parent, name, PackedLinear(layer))
