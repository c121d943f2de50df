"""Ridge logistic regression, for the heads that ship in the resources."""

import numpy as np


def fitted_weights(features, labels):
    """By Newton's method, in the dual. The larger a feature's scale, the less its weight is held back."""
    kernel, odds = features @ features.T, np.zeros(len(labels))
    for _ in range(8):
        chance = 1 / (1 + np.exp(-odds))
        slope = chance * (1 - chance)
        dual = np.linalg.solve(np.eye(len(labels)) + slope[:, None] * kernel, slope * odds + labels - chance)
        odds = kernel @ dual
    return features.T @ dual
