"""Two operations, each written three ways. Inputs are float32, with one row for each token."""

import numpy as np

EPSILON = 1e-6


def rmsnorm_row_loop(x, weight):
    return np.stack([row / np.sqrt(np.mean(row * row) + EPSILON) * weight for row in x])


def rmsnorm_vectorised(x, weight):
    return x / np.sqrt(np.mean(x * x, axis=1, keepdims=True) + EPSILON) * weight


def rmsnorm_einsum(x, weight):
    scale = 1 / np.sqrt(np.einsum("ij,ij->i", x, x) / x.shape[1] + EPSILON)
    out = x * scale[:, None]
    out *= weight
    return out


def softmax_row_loop(x):
    powers = [np.exp(row - row.max()) for row in x]
    return np.stack([row / row.sum() for row in powers])


def softmax_vectorised(x):
    powers = np.exp(x - x.max(axis=1, keepdims=True))
    return powers / powers.sum(axis=1, keepdims=True)


def softmax_in_place(x):
    out = x - x.max(axis=1, keepdims=True)
    np.exp(out, out=out)
    out *= 1 / out.sum(axis=1, keepdims=True)
    return out
