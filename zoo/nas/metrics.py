"""Losses and scores for a stack's outputs, which are [members, outputs, rows]."""

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import binary_cross_entropy_with_logits, cross_entropy, one_hot, pad

LOSSES = ("cross-entropy", "mse")
TILTS = (0.0, 0.25, 0.5, 0.75, 1.0)


def as_logits(outputs: Tensor) -> Tensor:
    """With one for each class."""
    return pad(outputs, (0, 0, 1, 0)) if outputs.shape[1] == 1 else outputs


def losses(outputs: Tensor, labels: Tensor, loss: str) -> Tensor:
    """[members, rows]"""
    if outputs.shape[1] > 1:
        if loss == "mse":
            return (outputs.softmax(1) - one_hot(labels, outputs.shape[1]).T).square().mean(1)
        return cross_entropy(outputs, labels.expand(len(outputs), -1), reduction="none")
    odds, truth = outputs.squeeze(1), labels.to(outputs).expand(len(outputs), -1)
    if loss == "mse":
        return (odds.sigmoid() - truth).square()
    return binary_cross_entropy_with_logits(odds, truth, reduction="none")


def targets(labels: Tensor, outputs: int) -> Tensor:
    """[outputs, rows]"""
    return (labels[None] if outputs == 1 else one_hot(labels, outputs).T.contiguous()).float()


def write_errors(outputs: Tensor, wanted: Tensor, loss: str, errors: Tensor) -> None:
    """The gradient of `losses` for the outputs, up to a factor."""
    is_binary = outputs.shape[1] == 1
    chances = outputs.sigmoid() if is_binary else outputs.softmax(1)
    torch.sub(chances, wanted, out=errors)
    if loss == "mse":
        errors.sub_(errors * chances if is_binary else (errors * chances).sum(1, keepdim=True))
        errors.mul_(chances)


def decide(logits: np.ndarray, priors: np.ndarray, tilt: float) -> np.ndarray:
    """From [classes, rows]. A tilt of 0 picks the likeliest class; 1 takes all as equally rare."""
    return (logits - tilt * np.log(priors)[:, None]).argmax(0)


def confusion(guesses: np.ndarray, labels: np.ndarray, classes: int) -> np.ndarray:
    counts = np.bincount(labels * classes + guesses, minlength=classes**2)
    return counts.reshape(classes, classes).astype(float)


def mcc(counts: np.ndarray) -> float:
    """Matthews' correlation, which is 0 for any constant guess."""
    true, guessed, total = counts.sum(1), counts.sum(0), counts.sum()
    spread = np.sqrt((total**2 - guessed @ guessed) * (total**2 - true @ true))
    return float((counts.trace() * total - true @ guessed) / spread) if spread else 0.0


def best_tilt(logits: np.ndarray, labels: np.ndarray, priors: np.ndarray) -> tuple[float, float]:
    """And its MCC. A rare class may never be the likeliest, and still be worth naming. Each step
    away from 0 must gain more than chance would give."""
    scores = {t: mcc(confusion(decide(logits, priors, t), labels, len(priors))) for t in TILTS}
    tilt = max(TILTS, key=lambda own: scores[own] - own / np.sqrt(len(labels)))
    return tilt, scores[tilt]


def score(outputs: Tensor, labels: Tensor, priors: np.ndarray, tilt: float) -> dict[str, float]:
    guesses = decide(as_logits(outputs)[0].numpy(force=True), priors, tilt)
    counts = confusion(guesses, labels.numpy(force=True), len(priors))
    present = counts.sum(1) > 0
    return {
        "mcc": mcc(counts),
        "accuracy": float(counts.trace() / counts.sum()),
        "balanced_accuracy": float(np.mean(counts.diagonal()[present] / counts.sum(1)[present])),
        "log_loss": torch.mean(losses(outputs, labels, LOSSES[0])).item(),
        "rows": len(labels),
    }
