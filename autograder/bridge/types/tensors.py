"""PyTorch's dense tensors."""

from __future__ import annotations

from typing import Any

import torch
from numpy import ndarray

from autograder.bridge.types.rule import TypeRule, plain

_DTYPES = {str(value): value for value in vars(torch).values() if type(value) is torch.dtype}


def _split(tensor: Any) -> tuple[Any, ...]:
    values = tensor.detach().float() if tensor.dtype is torch.bfloat16 else tensor  # NumPy has no bfloat16
    return values.numpy(force=True), tensor.dtype, tensor.requires_grad, tensor.grad if tensor.is_leaf else None


def _build(values: Any, dtype: Any, requires_grad: bool, grad: Any) -> Any:
    tensor = torch.from_numpy(plain(values, ndarray)).to(plain(dtype, torch.dtype))
    tensor.grad = plain(grad, torch.Tensor, type(None))
    return tensor.requires_grad_(plain(requires_grad, bool))


def _refill(old: Any, new: Any) -> None:
    old.data.copy_(new.data)
    old.grad = new.grad


def _generator(state: Any) -> Any:
    return torch.Generator().set_state(plain(state, torch.Tensor))


RULES = [
    TypeRule(
        "torch.Tensor",
        (torch.Tensor,),
        _split,
        _build,
        _refill,
        copyable=lambda tensor: tensor.layout is torch.strided and not tensor.is_quantized,
    ),
    TypeRule("torch.Size", (torch.Size,), tuple, lambda *sizes: torch.Size(sizes)),
    TypeRule("torch.dtype", (torch.dtype,), lambda dtype: (str(dtype),), _DTYPES.__getitem__),
    TypeRule(
        "torch.device", (torch.device,), lambda device: (str(device),), lambda name: torch.device(plain(name, str))
    ),
    TypeRule(
        "torch.Generator",
        (torch.Generator,),
        lambda generator: (generator.get_state(),),
        _generator,
        lambda old, new: old.set_state(new.get_state()),
    ),
]
