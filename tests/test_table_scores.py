"""The intervals of a table's scores."""

import numpy as np

from zoo.tasks.table.intervals import amount_intervals
from zoo.tasks.table.intervals import class_intervals as with_logits
from zoo.tasks.table.scores import mcc


def class_intervals(choices, labels, groups=None):
    return with_logits(np.eye(3)[choices.astype(int)], choices, labels, groups)


def test_the_interval_of_r2_holds_the_true_value_and_is_never_a_point():
    rng = np.random.default_rng(0)
    samples = rng.normal(size=(200, 2, 40))
    bounds = [amount_intervals(signal, signal + noise) for signal, noise in samples]
    assert 0.88 < np.mean([b["r2_low"] <= 0.5 <= b["r2_high"] for b in bounds]) < 0.99
    perfect = amount_intervals(samples[0, 0], samples[0, 0])
    assert 0.8 < perfect["r2_low"] < 0.97 and perfect["r2_high"] == 1


def test_a_perfect_score_has_an_interval_that_narrows_with_more_rows():
    few, many = (class_intervals(*[np.arange(rows) % 2] * 2) for rows in (12, 400))
    for name in "mcc", "accuracy", "balanced_accuracy":
        assert few[f"{name}_low"] < 0.8 < 0.97 < many[f"{name}_low"] < many[f"{name}_high"]
        assert few[f"{name}_high"] == 1


def test_the_interval_of_the_mcc_holds_the_true_value():
    rng = np.random.default_rng(0)

    def sample(rows):
        labels = rng.choice(3, rows, p=[0.6, 0.3, 0.1])
        return np.where(rng.random(rows) < 0.7, labels, rng.integers(3, size=rows)), labels

    truth = mcc(*sample(100_000), 3)
    bounds = [class_intervals(*sample(40)) for _ in range(200)]
    assert 0.91 < np.mean([b["mcc_low"] <= truth <= b["mcc_high"] for b in bounds]) < 0.99


def test_rows_of_one_group_count_as_one_case():
    labels, choices = np.arange(20) % 2, np.arange(20) % 4 > 0
    once = class_intervals(choices, labels)
    repeated = class_intervals(choices.repeat(30), labels.repeat(30), np.arange(20).repeat(30))
    assert np.allclose(list(once.values()), list(repeated.values()), atol=0.06)
