"""Fits small networks side by side. scikit-learn's have no dropout, without which they learn the sites by heart."""

import numpy as np

from techpulse_curation.text.extracted.page.classifier import Network
from techpulse_curation.text.extracted.page.compiled import Numbers

BATCH = 512
RATE = 0.004
DECAY = 0.05


def fit_network(
    features: Numbers, labels: Numbers, weights: Numbers, *, networks: int, units: int, epochs: int, dropout: float
) -> Network:
    """By Adam with weight decay, at a rate that falls to 0."""
    generator = np.random.default_rng(0)
    count, width = features.shape
    own_units = np.kron(np.eye(networks), np.ones((units, 1))).astype(np.float32)
    parameters = [
        generator.normal(0, width**-0.5, (width, networks * units)).astype(np.float32),
        np.zeros(networks * units, np.float32),
        generator.normal(0, units**-0.5, own_units.shape).astype(np.float32) * own_units,
        np.zeros(networks, np.float32),
    ]
    means, squares = ([np.zeros_like(each) for each in parameters] for _ in range(2))
    centre, weights = features.mean(axis=0), weights / weights.mean() / BATCH
    masks = (generator.random((20 * BATCH, width)) >= dropout).astype(np.float32) / (1 - dropout)
    order = np.concatenate([generator.permutation(count) for _ in range(epochs)])
    steps = len(order) // BATCH
    for step, rows in enumerate(order[: steps * BATCH].reshape(steps, BATCH)):
        hidden, hidden_bias, output, output_bias = parameters
        inputs = (features[rows] - centre) * masks[generator.integers(19 * BATCH) :][:BATCH]
        active = np.maximum(inputs @ hidden + hidden_bias, 0)
        errors = ((1 + np.tanh((active @ output + output_bias) / 2)) / 2 - labels[rows, None]) * weights[rows, None]
        back = (errors @ output.T) * (active > 0)
        gradients = (inputs.T @ back, back.sum(axis=0), (active.T @ errors) * own_units, errors.sum(axis=0))
        rate = RATE * min(step / 100, 1 - step / steps)
        for parameter, gradient, mean, square in zip(parameters, gradients, means, squares, strict=True):
            mean += 0.1 * (gradient - mean) + 1e-20  # The small terms keep away denormal numbers, which are slow.
            square += 0.01 * (gradient**2 - square) + 1e-20
            parameter -= rate * (mean / (np.sqrt(square) + 1e-4) + DECAY * parameter)
    parameters[1] -= centre @ parameters[0]
    return Network(*(each.astype(np.float16).astype(np.float32) for each in parameters))
