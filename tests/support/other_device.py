"""A second device, imitated on the CPU, which refuses what a GPU would refuse."""

import torch
from torch.utils._python_dispatch import TorchDispatchMode
from torch.utils._pytree import tree_leaves, tree_map_only

DEVICE = torch.device("meta")  # the one name that torch accepts without a driver


class Elsewhere(torch.Tensor):
    __torch_function__ = torch._C._disabled_torch_function_impl

    def __new__(cls, inner):
        tensor = cls._make_wrapper_subclass(
            cls, inner.shape, inner.stride(), dtype=inner.dtype, device=DEVICE
        )
        tensor.inner = inner
        return tensor

    @classmethod
    def __torch_dispatch__(cls, operation, _, arguments=(), options=None):
        return _run(operation, arguments, options or {})


class OtherDevice(TorchDispatchMode):
    """Within it, on this thread, tensors can be made on `DEVICE` and moved there."""

    def __torch_dispatch__(self, operation, _, arguments=(), options=None):
        return _run(operation, arguments, options or {})


def _run(operation, arguments, options):
    tensors = [one for one in tree_leaves((arguments, options)) if isinstance(one, torch.Tensor)]
    is_there = any(isinstance(one, Elsewhere) for one in tensors)
    is_here = any(not isinstance(one, Elsewhere) and one.ndim for one in tensors)
    if is_there and is_here and operation is not torch.ops.aten.copy_.default:
        raise RuntimeError(f"{operation} was given tensors on two devices")
    if options.get("device") is not None:
        is_there, options = options["device"] == DEVICE, options | {"device": torch.device("cpu")}
    inner, inner_options = tree_map_only(Elsewhere, lambda one: one.inner, (arguments, options))
    result = operation(*inner, **inner_options)
    if inner and result is inner[0]:
        return arguments[0]
    return tree_map_only(torch.Tensor, Elsewhere, result) if is_there else result
