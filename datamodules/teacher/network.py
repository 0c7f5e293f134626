"""The teacher: a pretrained encoder that reads whole sentences, with scorers of trees and roles."""

import re
from collections.abc import Sequence
from functools import cache

import torch
from torch import Tensor, nn
from torch.nn.utils.rnn import pad_sequence
from transformers import AutoModel, AutoTokenizer

IMPOSSIBLE = -1e4
MAX_PIECES = 4  # of one word; the middle of a longer one, such as an address, is left out
_FARTHEST = 16  # words farther apart than this count as equally far
_NO_SPACE_BEFORE = re.compile(r"[.,;:!?%)]+|n['’]t|['’](s|m|d|re|ve|ll)", re.IGNORECASE)


class PairScorer(nn.Module):
    """Scores labels for pairs of words, from both words and the distance between them."""

    def __init__(self, size: int, units: int, labels: int) -> None:
        super().__init__()
        self.source, self.target = nn.Linear(size, units), nn.Linear(size, units)
        self.distance = nn.Parameter(torch.zeros(2 * _FARTHEST + 1, units))
        self.out = nn.Linear(units, labels)

    def forward(
        self, states: Tensor, sentences: Tensor, sources: Tensor, targets: Tensor
    ) -> Tensor:
        """Returns [sources, targets, labels]. `targets` holds a row of words for each source."""
        source = self.source(states[sentences, sources])[:, None]
        cells = sentences[:, None] * states.shape[1] + targets
        target = nn.functional.embedding(cells, self.target(states).flatten(0, 1).float())
        steps = (targets - sources[:, None]).clamp(-_FARTHEST, _FARTHEST) + _FARTHEST
        distance = nn.functional.embedding(steps, self.distance)
        return self.out((source + target + source * target + distance).relu()).float()


class Teacher(nn.Module):
    """The first `layers` layers of an encoder, of which the top `tuned_layers` learn.

    A word that is its own head is the root, and a verb that fills its own role lacks that role.
    """

    def __init__(
        self, encoder: str, layers: int, tuned_layers: int, labels: dict[str, list[str]]
    ) -> None:
        super().__init__()
        self.labels, self.tokenizer = labels, AutoTokenizer.from_pretrained(encoder)
        self.encoder = AutoModel.from_pretrained(
            encoder, add_pooling_layer=False, attention_probs_dropout_prob=0.0
        )
        del self.encoder.encoder.layer[layers:]
        self.encoder.requires_grad_(False)
        self.tuned = self.encoder.encoder.layer[-tuned_layers:].requires_grad_(True)
        size = self.encoder.config.hidden_size
        self.norm = nn.LayerNorm(size)
        self.classes = nn.Linear(size, len(labels["classes"]))
        self.features = nn.Linear(size, len(labels["features"]))
        self.dependent, self.head = (
            nn.Sequential(nn.Linear(size, size // 2), nn.GELU(), nn.Linear(size // 2, size // 4))
            for _ in range(2)
        )
        self.relations = PairScorer(size, size // 3, len(labels["relations"]))
        self.roles = PairScorer(size, size // 2, len(labels["roles"]))
        self._pieces = cache(self._cut_into_pieces)

    def _cut_into_pieces(self, word: str, is_first: bool) -> list[int]:
        text = word if is_first or _NO_SPACE_BEFORE.fullmatch(word) else f" {word}"
        pieces = self.tokenizer.encode(text, add_special_tokens=False)
        if len(pieces) > MAX_PIECES:
            return pieces[: MAX_PIECES - 1] + pieces[-1:]
        return pieces or [self.tokenizer.unk_token_id]

    def count_pieces(self, words: Sequence[str]) -> int:
        return 2 + sum(len(self._pieces(word, index == 0)) for index, word in enumerate(words))

    def forward(self, sentences: Sequence[Sequence[str]]) -> tuple[Tensor, Tensor]:
        """Returns the words' states, [sentences, words, size], and which words are not padding."""
        device, rows, edges = self.norm.weight.device, [], []
        for words in sentences:
            pieces, bounds = [self.tokenizer.cls_token_id], []
            for index, word in enumerate(words):
                start = len(pieces)
                pieces += self._pieces(word, index == 0)
                bounds.append((start, len(pieces) - 1))
            rows.append(torch.tensor([*pieces, self.tokenizer.sep_token_id]))
            edges.append(torch.tensor(bounds))
        ids = pad_sequence(rows, True, self.tokenizer.pad_token_id).to(device)
        hidden = self.encoder(ids, ids != self.tokenizer.pad_token_id).last_hidden_state
        first, last = pad_sequence(edges, True).to(device).unbind(2)
        numbers = torch.arange(len(rows), device=device)[:, None]
        return self.norm(hidden[numbers, first] + hidden[numbers, last]), first > 0

    def head_scores(self, states: Tensor, is_word: Tensor) -> Tensor:
        """Returns [sentences, dependents, heads]."""
        scores = (self.dependent(states) @ self.head(states).mT).float() / 4
        return scores.masked_fill(~is_word[:, None], IMPOSSIBLE)

    def relation_scores(self, states: Tensor, is_word: Tensor, heads: Tensor) -> Tensor:
        """Returns [words, relations], given the head of each word that `is_word` marks."""
        return self.relations(states, *is_word.nonzero().T, heads[:, None])[:, 0]

    def role_scores(self, states: Tensor, is_word: Tensor, verbs: Tensor) -> Tensor:
        """Returns log probabilities, [verbs, roles, words]. A verb is a sentence and a word."""
        sentences, sources = verbs.T
        targets = torch.arange(states.shape[1], device=states.device).expand(len(verbs), -1)
        scores = self.roles(states, sentences, sources, targets).mT
        return scores.masked_fill(~is_word[sentences, None], IMPOSSIBLE).log_softmax(2)
