# SPDX-License-Identifier: CC0-1.0
"""The textbook's three passes, on one copy."""

import torch


def run(x):
    wide = x.to(torch.float32, copy=True)
    wide.sub_(wide.amax(dim=-1, keepdim=True)).exp_()
    return wide.div_(wide.sum(dim=-1, keepdim=True)).to(x.dtype)
