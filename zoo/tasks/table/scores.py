"""Scores a net's answers. Classes are given by their indices."""

import numpy as np
import torch
from torch.nn.functional import cross_entropy
from torchmetrics.functional.classification import multiclass_matthews_corrcoef


def mcc(choices: np.ndarray, labels: np.ndarray, classes: int) -> float:
    """Returns Matthews' correlation, which is 0 for any constant guess."""
    if not (np.ptp(choices) and np.ptp(labels)):  # torchmetrics gives these anything from -1 to 1
        return 0.0
    pair = torch.from_numpy(choices), torch.from_numpy(labels)
    return multiclass_matthews_corrcoef(*pair, classes, validate_args=False).item()


def score(logits: np.ndarray, choices: np.ndarray, labels: np.ndarray) -> dict[str, float]:
    """`logits` is [rows, classes], and gives the log loss. `choices` gives the other scores."""
    is_right, totals = choices == labels, np.bincount(labels)
    recalls = np.bincount(labels, is_right)[totals > 0] / totals[totals > 0]
    return {
        "mcc": mcc(choices, labels, logits.shape[1]),
        "accuracy": float(is_right.mean()),
        "balanced_accuracy": float(recalls.mean()),
        "log_loss": cross_entropy(torch.from_numpy(logits), torch.from_numpy(labels)).item(),
        "rows": len(labels),
    }


def score_amounts(values: np.ndarray, truths: np.ndarray) -> dict[str, float]:
    """R² is 0 where the truths are all the same, since there is then nothing to explain."""
    errors = values - truths
    squared = float(np.mean(errors**2))
    return {
        "r2": 1 - squared / float(truths.var(dtype=float)) if np.ptp(truths) else 0.0,
        "rmse": squared**0.5,
        "mae": float(abs(errors).mean()),
        "rows": len(truths),
    }
