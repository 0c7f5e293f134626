"""The learning rate schedule of the zoo's models."""

from typing import Any

from torch.optim import Optimizer
from torch.optim.lr_scheduler import LRScheduler

WARM_UP, DECAY = 0.05, 0.7  # as shares of the run


class WarmHoldDecay(LRScheduler):
    """Warms each learning rate up, holds it, and lowers it to 0 over `steps` steps.

    A run without an end holds its rates throughout.
    """

    def __init__(self, optimizer: Optimizer, steps: float) -> None:
        self.steps = steps
        super().__init__(optimizer)

    def get_lr(self) -> list[Any]:
        if not 0 < self.steps < float("inf"):
            return list(self.base_lrs)
        progress = (self.last_epoch + 0.5) / self.steps
        share = max(0, min(progress / WARM_UP, 1, (1 - progress) / DECAY))
        return [share * peak for peak in self.base_lrs]

    def move_to(self, step: int, steps: float) -> None:
        """Sets the rates for a resumed run, which may be longer than the one that it continues."""
        self.last_epoch, self.steps = step, steps
        for group, rate in zip(self.optimizer.param_groups, self.get_lr(), strict=True):
            group["lr"] = rate
