"""Checks kernels against a problem's reference, and times them in turn.

It needs no Django. `code`, `problems`, `built_in`, `claims` and `outcomes` need no PyTorch either.
"""
