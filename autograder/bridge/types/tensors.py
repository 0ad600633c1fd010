"""PyTorch's dense tensors."""

from __future__ import annotations

from contextlib import suppress
from typing import Any

import torch
from numpy import ndarray

from autograder.bridge.types.rule import MemoryRule, TypeRule, plain

_DTYPES = {str(value): value for value in vars(torch).values() if type(value) is torch.dtype}


def _split(tensor: Any) -> tuple[Any, ...]:
    values = tensor.detach().float() if tensor.dtype is torch.bfloat16 else tensor  # NumPy has no bfloat16
    return values.numpy(force=True), tensor.dtype, tensor.requires_grad, tensor.grad if tensor.is_leaf else None


def _build(values: Any, dtype: Any, requires_grad: bool, grad: Any) -> Any:
    tensor = torch.from_numpy(plain(values, ndarray)).to(plain(dtype, torch.dtype))
    tensor.grad = plain(grad, torch.Tensor, type(None))
    return tensor.requires_grad_(plain(requires_grad, bool))


def _parameter(*parts: Any) -> Any:
    tensor = _build(*parts)
    parameter = torch.nn.Parameter(tensor.detach(), tensor.requires_grad)
    parameter.grad = tensor.grad
    return parameter


def _refill(old: Any, new: Any) -> None:
    if (old.shape, old.dtype) == (new.shape, new.dtype):
        with suppress(RuntimeError):  # an expanded view follows the tensor that it was taken from
            old.data.copy_(new.data)
    else:
        old.data = new.data
    if old.is_leaf:
        old.grad, old.requires_grad = new.grad, new.requires_grad


def _as_array(tensor: Any) -> Any:
    try:
        return tensor.numpy()
    except (TypeError, RuntimeError):  # it has a graph, or a dtype that NumPy lacks
        return None


def _has_other_users(tensor: Any, overlooked: Any) -> bool:
    """Python's own count misses the references from graphs and from other tensors over the same storage."""
    storage = tensor.untyped_storage()
    return bool(tensor.requires_grad or tensor._use_count() > 1 or torch._C._storage_Use_Count(storage._cdata) > 2)


def _is_dense(tensor: Any) -> bool:
    return tensor.layout is torch.strided and not tensor.is_quantized


_MEMORY = MemoryRule(_as_array, torch.from_numpy, lambda tensor: tensor._base, _has_other_users)


def _generator(state: Any) -> Any:
    return torch.Generator().set_state(plain(state, torch.Tensor))


RULES = [
    TypeRule("torch.Tensor", (torch.Tensor,), _split, _build, _refill, copyable=_is_dense, memory=_MEMORY),
    TypeRule("torch.Parameter", (torch.nn.Parameter,), _split, _parameter, _refill, copyable=_is_dense, memory=_MEMORY),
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
