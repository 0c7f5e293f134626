"""A model folder stores a found net's weights as one flat tensor, that of a stack of one."""

from typing import Any

import torch
from torch import Tensor

from zoo.nas.genome import Genome, Shape
from zoo.nas.network import GenomeNetwork, Weights
from zoo.nas.stack import CandidateStack

THETA, _MATRICES = "stack.theta", "network.weights."


def packed(weights: Weights, genome: Genome, shape: Shape) -> Weights:
    """Returns a module's state with the flat tensor in the place of its matrices."""
    stack, rest = CandidateStack([genome], shape), dict(weights)
    names = [f"{source}>{target}" for source, target in genome.connections]
    stack.set_weights([{name: rest.pop(_MATRICES + name).cpu().float() for name in names}])
    return {THETA: stack.theta, **rest}


def unpack(weights: Weights, prefix: str, genome: Genome, shape: Shape) -> None:
    """Puts the matrices in the place of the flat tensor, if the weights have it."""
    if prefix + THETA in weights:
        stack = CandidateStack([genome], shape)
        stack.load_state_dict({"theta": weights.pop(prefix + THETA)})
        weights |= {prefix + _MATRICES + name: weight for name, weight in stack.weights().items()}


def unpacked_adam(
    state: dict[str, Any], network: GenomeNetwork, groups: list[dict[str, Any]]
) -> dict[str, Any]:
    """Turns Adam's state for the flat tensor into AdamW's for these groups of matrices."""
    stack = CandidateStack([network.genome], network.shape)
    optimizer = torch.optim.AdamW(groups, betas=state["param_groups"][0]["betas"])
    for old in state["state"].values():
        scale: Tensor = stack.scale.clamp(min=1e-12)
        means = stack.matrices(old["exp_avg"] / scale)
        squares = stack.matrices(old["exp_avg_sq"] / scale.square())
        for name, weight in network.weights.items():
            moments = {"exp_avg": means[name], "exp_avg_sq": squares[name]}
            optimizer.state[weight] = {"step": old["step"].clone(), **moments}
    return optimizer.state_dict()
