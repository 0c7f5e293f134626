"""The last layer: weighs the evidence into probabilities that can be trusted.

The modules are sure of the words that they were trained on, so this layer learns apart from
them, on held-out forms of known and of new lemmas.
"""

from collections.abc import Callable, Sequence

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from zoo.mcnam.real.evidence import NEW, NONE, TRAINED, Evidence
from zoo.mcnam.real.network import IMPOSSIBLE, log_softmax_by_word, logsumexp_by_word

# Where the weights start, and what they are drawn back to when held-out words are few.
# A row for each kind of candidate, a column for each of evidence.CUES.
LEMMA_PRIOR = [
    [0.0, 0.5, 0.0, 0.0, 0.0, 0.0, 0.2, 0.3, 0.5],
    [5.0, 0.5, 0.5, 0.0, 0.3, 0.0, 0.0, 0.0, 0.7],
    [-0.5, 0.0, 2.0, 0.5, 0.3, 0.0, 0.0, 0.0, 0.7],
    [12.0, 0.0, 0.1, 0.0, 0.3, 0.0, 0.0, 0.0, 0.7],
    [-1.5, 0.0, 0.0, 0.3, 0.0, 0.0, 0.0, 0.0, 0.0],
]
# For a new lemma, a known one and a trained form: the weights of the bias, the bundle's logit,
# the best bundle's logit, and a taken cell.
BUNDLE_PRIOR = [[0.1, 0.7, -0.1, 0.0], [0.8, 1.0, -0.2, -2.5], [0.8, 1.0, 0.0, -2.5]]


class Arbiter(nn.Module):
    lemma_weight: Tensor
    bundle_weight: Tensor

    def __init__(self) -> None:
        super().__init__()
        self.register_buffer("lemma_weight", torch.tensor(LEMMA_PRIOR))
        self.register_buffer("bundle_weight", torch.tensor(BUNDLE_PRIOR))

    def forward(self, evidence: Evidence) -> tuple[Tensor, Tensor]:
        """The probability of each lemma [C], and of each bundle if that lemma is right."""
        size = len(evidence.taken)
        lemmas = _lemma_log_probs(self.lemma_weight, *evidence[:3], len(evidence.word) - size)
        bundles = _bundle_logits(self.bundle_weight, evidence.kind[:size], *evidence[3:])
        return lemmas[:size].exp(), bundles.sigmoid_()

    def fit(self, batches: Sequence[tuple[Evidence, Tensor, Tensor]]) -> None:
        """Each batch comes with its right lemmas [C] and their right bundles [C, bundles]."""
        lemma_rows, bundle_rows, words = [], [], 0
        for evidence, right, right_bundles in batches:
            size, count = len(right), int((evidence.kind == NONE).sum())
            missed = right.new_ones(count).index_fill_(0, evidence.word[:size][right], False)
            lemma_rows.append((evidence.word + words, *evidence[1:3], torch.cat([right, missed])))
            own = (evidence.kind[:size], *evidence[3:], right_bundles)
            bundle_rows.append([part[right] for part in own])
            words += count
        word, kind, cues, is_right = map(torch.cat, zip(*lemma_rows, strict=True))
        *bundle_evidence, targets = map(torch.cat, zip(*bundle_rows, strict=True))

        def lemma_loss(weight: Tensor) -> Tensor:
            log_probs = _lemma_log_probs(weight, word, kind, cues, words)
            return -logsumexp_by_word(
                log_probs.masked_fill(~is_right, IMPOSSIBLE), word, words
            ).sum()

        def bundle_loss(weight: Tensor) -> Tensor:
            logits = _bundle_logits(weight, *bundle_evidence)
            return F.binary_cross_entropy_with_logits(logits, targets, reduction="sum")

        self.lemma_weight.copy_(_minimise(lemma_loss, cues.new_tensor(LEMMA_PRIOR)))
        self.bundle_weight.copy_(_minimise(bundle_loss, cues.new_tensor(BUNDLE_PRIOR)))


def _lemma_log_probs(
    weight: Tensor, word: Tensor, kind: Tensor, cues: Tensor, words: int
) -> Tensor:
    return log_softmax_by_word((weight.index_select(0, kind) * cues).sum(1), word, words)


def _bundle_logits(weight: Tensor, kind: Tensor, logits: Tensor, taken: Tensor) -> Tensor:
    bias, own, best, cell = weight[(kind != NEW).long() + (kind == TRAINED)].split(1, 1)
    return torch.addcmul(bias + best * logits.amax(1, keepdim=True), own, logits).addcmul(
        cell, taken
    )


def _minimise(loss: Callable[[Tensor], Tensor], prior: Tensor) -> Tensor:
    weight = prior.clone().requires_grad_()
    stiffness = torch.full_like(prior, 5.0)
    stiffness[:, 0] = 0.5  # biases have the larger scale
    optimiser = torch.optim.LBFGS([weight], max_iter=80, line_search_fn="strong_wolfe")

    def closure() -> Tensor:
        optimiser.zero_grad()
        total = loss(weight) + (stiffness * (weight - prior).square()).sum()
        total.backward()
        return total

    with torch.inference_mode(False), torch.enable_grad():
        optimiser.step(closure)
    return weight.detach()
