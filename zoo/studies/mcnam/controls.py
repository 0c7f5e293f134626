"""Adaptive networks that cannot learn, which show what the gates' competition does by itself."""

from pandas import Series
from scipy.stats import fisher_exact
from torch import Tensor

from zoo.mcnam import AdaptiveMCNAM
from zoo.mcnam.paper.network import Batch
from zoo.studies.study import Claim


class NoInflectionLearning(AdaptiveMCNAM):
    """The root is learned and all gates move, but the inflections' errors change no weight."""

    def _teach(self, batch: Batch, order: Tensor, taught: Tensor, lr: float | None) -> Tensor:
        return super()._teach(batch, order, taught * (self.network.output.task_of_unit <= 0), lr)


class NoLearning(AdaptiveMCNAM):
    """The gates move, and every weight keeps its random start."""

    def _teach(self, batch: Batch, order: Tensor, taught: Tensor, lr: float | None) -> Tensor:
        return taught.new_zeros(())


def fisher_p(count: int, total: int, other_count: int, other_total: int) -> float:
    table = [[count, total - count], [other_count, other_total - other_count]]
    return float(fisher_exact(table).pvalue)


def against_control(statement: str, learned: Series, control: Series, networks: int) -> Claim:
    """Claims that each rule's count of networks differs from that of the control."""
    p = {
        rule: fisher_p(count, networks, control[rule], networks) for rule, count in learned.items()
    }
    results = (f"{rule} {learned[rule]} against {control[rule]} (p = {p[rule]:.2f})" for rule in p)
    return Claim(
        f"Our control: {statement}",
        f"Of {networks}: {'; '.join(results)}.",
        [value <= 0.05 for value in p.values()],
    )
