"""The 140 networks of `mcnam-rules`: our stack beside JAX and plain PyTorch, on one core.

python benchmarks/stack_speed.py

All three do the same updates from the same weights, which the script checks. Our time includes the
Trainer and the encoding; JAX's leaves out compiling; plain PyTorch's is scaled up from a sample.
"""

import os
import resource
from typing import Any

os.sched_setaffinity(0, {min(os.sched_getaffinity(0))})  # before XLA sizes its thread pool

import jax
import jax.numpy as jnp
import numpy as np
import torch
from pytorch_lightning import Trainer
from timing import seconds

from datamodules.artificial.datamodule import ArtificialDataModule
from zoo.mcnam import Learner
from zoo.mcnam.paper.learner import word_order
from zoo.studies.mcnam.rules import RULES, versions
from zoo.training.quiet import quiet_lightning

EPOCHS, ROUNDS, LR, FLAT_SPOT = 150, 3, 0.5, 0.1


def make_stack(data: ArtificialDataModule) -> Learner:
    return Learner(
        networks=[
            {**model, "seed": seed, "language": data.language(rule, seed)}
            for model in versions(30).values()
            for rule in RULES
            for seed in data.seeds
        ],
        lr=LR,
        flat_spot=FLAT_SPOT,
    )


def ours(data: ArtificialDataModule, epochs: int) -> np.ndarray:
    stack = make_stack(data)
    with quiet_lightning():
        Trainer(accelerator="cpu", max_epochs=epochs, barebones=True, limit_val_batches=0).fit(
            stack, datamodule=data
        )
    return stack.network.output.bias.detach().numpy()


def start(data: ArtificialDataModule, epochs: int) -> list[Any]:
    """Each network's weights, masks, words and word order."""
    stack = make_stack(data)
    stack.build_vocabulary(data)
    cell, output = stack.core.layers[0], stack.network.output
    masks = (cell.connected, output.gates(stack.core.wiring))
    weights = (
        cell.input,
        cell.recurrent * masks[0],
        cell.bias,
        output.weight * masks[1],
        output.bias,
    )
    *_, targets, present = stack.training_batch(stack.encode_words(data.rows("train")))
    batch = (targets[..., : cell.input.shape[2]].contiguous(), targets, present)
    order = torch.cat([word_order(stack.seeds, epoch, 40) for epoch in range(epochs)], 1)
    return [[each.detach() for each in group] for group in (weights, masks, batch)] + [order]


@jax.jit
@jax.vmap
def with_jax(weights: Any, masks: Any, batch: Any, order: Any) -> Any:
    def learn(weights: Any, word: Any) -> tuple[Any, None]:
        phones, targets, present = (part[word] for part in batch)
        inner, recurrent, bias, outer, outer_bias = weights

        def tick(state: Any, drive: Any) -> tuple[Any, Any]:
            after = jax.nn.sigmoid(drive + recurrent @ state)
            return after, (state, after)

        _, (before, after) = jax.lax.scan(tick, jnp.zeros_like(bias), phones @ inner.T + bias)
        activity = jax.nn.sigmoid(after @ outer.T + outer_bias)
        delta = (targets - activity) * present * (activity * (1 - activity) + FLAT_SPOT)
        hidden_delta = delta @ outer * after * (1 - after)
        changes = [hidden_delta.T @ phones, hidden_delta.T @ before * masks[0], hidden_delta.sum(0)]
        changes += [delta.T @ after * masks[1], delta.sum(0)]
        return [w + LR * change for w, change in zip(weights, changes, strict=True)], None

    return jax.lax.scan(learn, weights, order)[0][-1]


def with_plain_torch(setup: list[Any], network: int) -> np.ndarray:
    weights, masks, batch = ([part[network].clone() for part in group] for group in setup[:3])
    inner, recurrent, bias, outer, outer_bias = (weight.requires_grad_() for weight in weights)
    optimiser = torch.optim.SGD(weights, LR)
    words = [[part[: int(word[2].sum())] for part in word[:2]] for word in zip(*batch, strict=True)]
    for word in setup[3][network].tolist():
        phones, targets = words[word]
        states, links = [torch.zeros_like(bias)], recurrent * masks[0]
        for drive in torch.addmm(bias, phones, inner.T):
            states.append(torch.addmv(drive, links, states[-1].detach()).sigmoid())
        net = torch.addmm(outer_bias, torch.stack(states[1:]), (outer * masks[1]).T)
        activity = net.detach().sigmoid()
        optimiser.zero_grad()
        net.backward((activity - targets) * (activity * (1 - activity) + FLAT_SPOT))
        optimiser.step()
    return outer_bias.detach().numpy()


def main() -> None:
    torch.set_num_threads(1)
    data = ArtificialDataModule(RULES, languages=10)
    short, full, sample = start(data, 2), start(data, EPOCHS), start(data, EPOCHS // 30)
    expected = ours(data, 2)
    np.testing.assert_allclose(with_jax(*jax.tree.map(np.asarray, short)), expected, atol=1e-2)
    np.testing.assert_allclose(with_plain_torch(short, 139), expected[139], atol=1e-2)

    arrays = jax.tree.map(lambda tensor: jnp.asarray(tensor.numpy()), full)
    with_jax(*arrays).block_until_ready()
    times = seconds(
        lambda: ours(data, EPOCHS),
        lambda: with_jax(*arrays).block_until_ready(),
        lambda: [with_plain_torch(sample, n) for n in range(0, 140, 10)],
        rounds=ROUNDS,
    )
    times[2] *= 300
    many = ArtificialDataModule(RULES, languages=100)
    many.rows("train")
    times += seconds(lambda: ours(many, EPOCHS), rounds=1)
    print("| | CPU seconds | Times ours |\n| --- | --- | --- |")
    names = ("Ours", "JAX, vmap and scan", "Plain PyTorch, one at a time", "Ours, 1,400 networks")
    for name, duration in zip(names, times, strict=True):
        print(f"| {name} | {duration:.1f} | {duration / times[0]:.1f} |")
    print(f"Peak memory: {resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 2**20:.2f} GB")


if __name__ == "__main__":
    main()
