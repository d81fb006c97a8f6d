"""Kernels for `measure --self-test`. Each is a softmax of fp32 rows, and runs in a child."""
