# SPDX-License-Identifier: CC0-1.0
"""PyTorch's own RMSNorm."""

import torch


def run(x, weight):
    return torch.nn.functional.rms_norm(x, x.shape[-1:], weight, eps=1e-6)
