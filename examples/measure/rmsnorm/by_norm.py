# SPDX-License-Identifier: CC0-1.0
"""Never stores the squares, and scales one copy in place."""

import torch


def run(x, weight):
    wide = x.to(torch.float32, copy=True)
    mean_square = torch.linalg.vector_norm(wide, dim=-1, keepdim=True).square() / x.shape[-1]
    return wide.mul_(torch.rsqrt(mean_square + 1e-6)).mul_(weight.float()).to(x.dtype)
