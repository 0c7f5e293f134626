"""A whole 50 x 30 search beside a plain PyTorch loop over the same distinct candidates.

python benchmarks/search_speed.py

Both make 200 Adam steps of 128 rows for each candidate, and validate it, on one thread. The plain
loop's time is scaled up from a sample of the candidates.
"""

import time
from random import Random

import torch
from torch import Tensor, nn

from datamodules.word_order.datamodule import WordOrderDataModule
from zoo.nas import Genome, Search, Settings
from zoo.nas.genome import INPUT, OUTPUT

STEPS, ROWS, SAMPLE = 200, 128, 80
FUNCTIONS = {
    "relu": torch.relu,
    "tanh": torch.tanh,
    "sigmoid": torch.sigmoid,
    "square": torch.square,
}


class PlainNet(nn.Module):
    def __init__(self, genome: Genome, inputs: int) -> None:
        super().__init__()
        sizes, self.layers = genome.sizes(inputs, 1), {layer.id: layer for layer in genome.layers}
        self.links = sorted(
            genome.links, key=lambda link: (genome.depths[link.target], link.target)
        )
        self.lasts = {link.target: number for number, link in enumerate(self.links)}
        self.maps = nn.ModuleList(
            nn.Linear(sizes[a], sizes[b], bias=self.lasts[b] == n)
            for n, (a, b) in enumerate(self.links)
        )

    def forward(self, inputs: Tensor) -> Tensor:
        values = {INPUT: inputs}
        for number, ((source, target), linear) in enumerate(
            zip(self.links, self.maps, strict=True)
        ):
            net = (
                linear(values[source]) + values[target]
                if target in values
                else linear(values[source])
            )
            if self.lasts[target] == number and (layer := self.layers.get(target)):
                net = FUNCTIONS[layer.activation](net) if layer.activation in FUNCTIONS else net
                net = (
                    nn.functional.dropout(net, layer.dropout, self.training)
                    if layer.dropout
                    else net
                )
            values[target] = net
        return values[OUTPUT][:, 0]


def plain(genome: Genome, inputs: Tensor, labels: Tensor, held: int) -> float:
    net, loss = PlainNet(genome, inputs.shape[1]), nn.functional.binary_cross_entropy_with_logits
    optimiser = torch.optim.AdamW(net.parameters(), genome.lr, weight_decay=genome.weight_decay)
    for rows in torch.randint(len(inputs) - held, (STEPS, ROWS)):
        optimiser.zero_grad()
        loss(net(inputs[rows]), labels[rows]).backward()
        optimiser.step()
    with torch.no_grad():
        return loss(net.eval()(inputs[-held:]), labels[-held:]).item()


def main() -> None:
    torch.set_num_threads(1)
    data, small = WordOrderDataModule(), Genome.chain((5,)).to_dict()
    common = {"population": 50, "generations": 30, "steps": STEPS, "batch_size": ROWS, "folds": 1}
    common |= {"screening": 1, "calibrated": False, "size_cost": 0.25 / 384**0.5}
    rates = {"mutation": 0.05, "cross_over": 0.05, "non_disjunction": 0.1, "training_genes": False}
    print("| Search | Candidates | Ours, ms each | Plain, ms each | Ratio |\n" + "| --- " * 5 + "|")
    for title, settings in {
        "The paper's start and rates": {"start": small, **rates},
        "From random starts, at our rates": {},
    }.items():
        search, start = Search(data, Settings(**common, **settings)), time.process_time()
        list(search.generations())
        genomes, examples = list(search.progress.candidates), search.trainer.examples
        ours = (time.process_time() - start) / len(genomes)
        inputs = torch.zeros(len(examples), 28).scatter_(1, examples.units.long(), 1)
        plain(
            genomes[0], inputs, labels := examples.labels.float(), held := data.size("validation")
        )
        sample, start = Random(0).sample(genomes, min(SAMPLE, len(genomes))), time.process_time()
        for genome in sample:
            plain(genome, inputs, labels, held)
        theirs = (time.process_time() - start) / len(sample)
        print(
            f"| {title} | {len(genomes)} | {1e3 * ours:.1f} | {1e3 * theirs:.1f} | "
            f"{theirs / ours:.1f} |"
        )


if __name__ == "__main__":
    main()
