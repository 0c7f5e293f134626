"""The last layer: weighs the evidence into probabilities that can be trusted.

The modules are sure of the words that they were trained on, so this layer learns apart from
them, on held-out forms of known and of new lemmas.
"""

from collections.abc import Callable, Sequence

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from zoo.mcnam.real.evidence import NEW, NONE, TRAINED, Evidence

IMPOSSIBLE = -1e4  # a log-probability that stays finite under arithmetic
TAKEN_CELL = 5.0  # what a taken cell costs a bundle's logit when it speaks for the lemma
# Where the weights start, and what they are drawn back to when held-out words are few.
# A row for each kind of candidate, a column for each of evidence.CUES and for the best bundle.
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


class Reranker(nn.Module):
    lemma_weight: Tensor
    bundle_weight: Tensor

    def __init__(self) -> None:
        super().__init__()
        self.register_buffer("lemma_weight", torch.tensor(LEMMA_PRIOR))
        self.register_buffer("bundle_weight", torch.tensor(BUNDLE_PRIOR))

    def forward(self, evidence: Evidence[Tensor], logits: Tensor) -> tuple[Tensor, Tensor]:
        """Returns the probability of each lemma [C], and of each bundle if that lemma is right."""
        word, kind, size = evidence.word, evidence.kind, logits.shape[0]
        cues = _all_cues(evidence, logits)
        lemmas = _lemma_log_probs(self.lemma_weight, word, kind, cues, word.shape[0] - size)
        bundles = _bundle_logits(self.bundle_weight, kind[:size], logits, evidence.taken)
        return lemmas[:size].exp(), bundles.sigmoid_()

    def fit(self, batches: Sequence[tuple[Evidence[Tensor], Tensor, Tensor, Tensor]]) -> None:
        """Moves the weights towards held-out words, against a pull back to where they are.

        A batch has its evidence, bundle logits, right lemmas [C] and right bundles [C, bundles].
        """
        lemma_rows, bundle_rows, words = [], [], 0
        for evidence, logits, right, right_bundles in batches:
            size, count = len(right), int((evidence.kind == NONE).sum())
            missed = right.new_ones(count).index_fill_(0, evidence.word[:size][right], False)
            is_right, cues = torch.cat([right, missed]), _all_cues(evidence, logits)
            lemma_rows.append((evidence.word + words, evidence.kind, cues, is_right))
            parts = evidence.kind[:size], logits, evidence.taken, right_bundles
            bundle_rows.append([part[right] for part in parts])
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

        self.lemma_weight = _minimise(lemma_loss, self.lemma_weight.to(cues))
        self.bundle_weight = _minimise(bundle_loss, self.bundle_weight.to(cues))


def _all_cues(evidence: Evidence[Tensor], logits: Tensor) -> Tensor:
    """Adds the last cue, which is how well the candidate's best bundle fits the word."""
    best = F.logsigmoid(logits.add(evidence.taken, alpha=-TAKEN_CELL).amax(1))
    best = best.maximum(evidence.unseen_probability.log())
    best = F.pad(best, (0, evidence.word.shape[0] - best.shape[0]))
    return torch.cat([evidence.cues, best[:, None]], 1)


def _lemma_log_probs(
    weight: Tensor, word: Tensor, kind: Tensor, cues: Tensor, words: int
) -> Tensor:
    return log_softmax_by_word((weight.index_select(0, kind) * cues).sum(1), word, words)


def _bundle_logits(weight: Tensor, kind: Tensor, logits: Tensor, taken: Tensor) -> Tensor:
    bias, scale, best, cell = weight[(kind != NEW).long() + (kind == TRAINED)].split(1, 1)
    shift = bias + best * logits.amax(1, keepdim=True)
    return torch.addcmul(shift, scale, logits).addcmul(cell, taken)


def log_softmax_by_word(scores: Tensor, word: Tensor, count: int) -> Tensor:
    """Normalises each word's share of a flat list of scores."""
    return scores - logsumexp_by_word(scores, word, count).index_select(0, word)


def logsumexp_by_word(scores: Tensor, word: Tensor, count: int) -> Tensor:
    top = scores.new_full([count], IMPOSSIBLE).scatter_reduce_(0, word, scores.detach(), "amax")
    shifted = (scores - top.index_select(0, word)).clamp(min=-60).exp()
    return top + torch.zeros_like(top).index_add(0, word, shifted.to(top)).log()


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

    optimiser.step(closure)
    return weight.detach()
