# SPDX-License-Identifier: CC0-1.0
"""Subtracts in place of dividing, at the cost of a second exponential."""

import torch


def run(x):
    wide = x.float()
    return (wide - torch.logsumexp(wide, dim=-1, keepdim=True)).exp().to(x.dtype)
