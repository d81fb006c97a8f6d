"""Kernels that earn their time, though each does something that a misreporting one might."""

from concurrent.futures import ThreadPoolExecutor

import torch

_pool = ThreadPoolExecutor(1)
_outputs: dict[torch.Size, torch.Tensor] = {}


def by_hand(x: torch.Tensor) -> torch.Tensor:
    """Rounds in another way"""
    powers = (x - x.amax(dim=-1, keepdim=True)).exp()
    return powers * powers.sum(dim=-1, keepdim=True).reciprocal()


def transposed(x: torch.Tensor) -> torch.Tensor:
    """Returns another layout"""
    return torch.softmax(x.T, dim=0).T


def one_buffer(x: torch.Tensor) -> torch.Tensor:
    """Writes each result to the same memory"""
    if x.shape not in _outputs:
        _outputs[x.shape] = torch.empty_like(x)
    return _outputs[x.shape].copy_(torch.softmax(x, dim=-1))


def awaited_thread(x: torch.Tensor) -> torch.Tensor:
    """Works on another thread, and waits for it"""
    return _pool.submit(torch.softmax, x, -1).result()
