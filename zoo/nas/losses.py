"""The losses of networks' outputs, which are [networks, outputs, rows]."""

import torch
from torch import Tensor
from torch.nn.functional import binary_cross_entropy_with_logits, cross_entropy, one_hot, pad

LOSSES = ("cross-entropy", "mse")
SQUARED_ERROR = "squared-error"  # the loss of a numeric target
BETAS = 0.9, 0.99  # Adam's, in a search and in a Trainer


def as_logits(outputs: Tensor) -> Tensor:
    """Returns a logit for each class, also where two classes share one output."""
    return pad(outputs, (0, 0, 1, 0)) if outputs.shape[1] == 1 else outputs


def losses(outputs: Tensor, labels: Tensor, loss: str) -> Tensor:
    """Returns the loss of each network on each row, [networks, rows]."""
    if outputs.shape[1] > 1:
        if loss == "mse":
            return (outputs.softmax(1) - one_hot(labels, outputs.shape[1]).T).square().mean(1)
        return cross_entropy(outputs, labels.expand(len(outputs), -1), reduction="none")
    odds, truth = outputs.squeeze(1), labels.to(outputs).expand(len(outputs), -1)
    if loss in ("mse", SQUARED_ERROR):
        return ((odds.sigmoid() if loss == "mse" else odds) - truth).square()
    return binary_cross_entropy_with_logits(odds, truth, reduction="none")


def targets(labels: Tensor, outputs: int) -> Tensor:
    """Returns the wanted probabilities or amounts, [outputs, rows]."""
    return (labels[None] if outputs == 1 else one_hot(labels, outputs).T.contiguous()).float()


def write_deltas(outputs: Tensor, wanted: Tensor, loss: str, deltas: Tensor) -> None:
    """Writes the gradient of `losses` for the outputs into `deltas`, up to a constant factor."""
    is_binary = outputs.shape[1] == 1
    if loss == SQUARED_ERROR:
        chances = outputs
    else:
        chances = outputs.sigmoid() if is_binary else outputs.softmax(1)
    torch.sub(chances, wanted, out=deltas)
    if loss == "mse":
        deltas.sub_(deltas * chances if is_binary else (deltas * chances).sum(1, keepdim=True))
        deltas.mul_(chances)
