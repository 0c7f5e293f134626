"""Notices a repeated column, such as a speaker or an item, that would inflate a test score.

If the target hardly varies within its values, a net can recognise the value, by the column itself
or by any other, and recall the target. That says nothing about new speakers or items.
"""

import logging
from collections.abc import Collection, Mapping
from shlex import quote
from typing import Any

import numpy as np
from pandas import Series, factorize, to_numeric

from datamodules.tables.targets import has_word
from zoo.io.errors import ZooError

log = logging.getLogger(__name__)

MIN_GROUPS = 5
# The least number of values, and share of the target's variance, for a column named like a group
# and for any other.
_NAMED, _UNNAMED = (MIN_GROUPS, 0.25), (12, 0.7)
_NAMES = (
    r"(speaker|talker|spk|subject|subj|participant|ppt|listener|rater|annotator|informant|worker"
    r"|child|learner|student|patient|person|user|author|item|stimulus|stim|word|lemma|lexeme"
    r"|sentence|text|doc|document|file|recording|session)s?(id)?|id|pid|stimuli"
)
_MEASURES = (
    r"length|len|freq|frequency|count|n|rate|age|sex|gender|order|position|type|class|case|duration"
    r"|size|rating|score|animacy|condition"
)


def find_group(
    columns: Mapping[str, list[str | None]],
    labels: list[Any],
    is_regression: bool,
    features: Collection[str],
) -> str | None:
    """Returns the column to split by. It asks about one of the `features` that may be a cause."""
    targets = np.array(labels) if is_regression else factorize(Series(labels, dtype=object))[0]
    named, others = {}, {}
    for name, cells in columns.items():
        members, values = factorize(Series(cells, dtype=object), use_na_sentinel=False)
        is_named = has_word(name, _NAMES) and not has_word(name, _MEASURES)
        least_values, least_share = _NAMED if is_named else _UNNAMED
        if len(values) < least_values or len(values) > 0.8 * len(members):
            continue
        if (share := _share_explained(members, targets, is_regression)) < least_share:
            continue
        if is_named:
            named[name] = share, members
        elif _is_arbitrary(values, members, targets, is_regression):
            others[name] = share, members
    if not (suspects := named or others):
        return None
    # Holding out speakers also holds out their recordings, but not the other way round.
    widest = max(suspects, key=lambda name: suspects[name][0])
    for name, (_, members) in suspects.items():
        if members.max() < suspects[widest][1].max() and _is_within(suspects[widest][1], members):
            widest = name
    share, members = suspects[widest]
    finding = f"The {members.max() + 1:,} values of {widest!r} explain {share:.0%} of the target"
    if not named and widest in features:
        raise ZooError(
            f"{finding}. If they stand for speakers, items or the like, a test on the same ones "
            f"would flatter the net: give --data.group {quote(widest)} to test on new ones. If new "
            "rows will have these same values, give --data.group none."
        )
    log.info("%s, so the scores are for unseen ones. To mix them, give --data.group none.", finding)
    for name, (_, finer) in named.items():
        if not _is_within(finer, members):
            log.warning("The values of %r matter too, and the test rows have known ones.", name)
    return widest


def _is_within(finer: np.ndarray, wider: np.ndarray) -> bool:
    return len(np.unique(finer * (wider.max() + 1) + wider)) == finer.max() + 1


def _share_explained(members: np.ndarray, targets: np.ndarray, is_regression: bool) -> float:
    """Returns the share of the target's variance that lies between groups, beyond chance."""
    sizes, count = np.bincount(members), len(members)
    if is_regression:
        means = np.bincount(members, targets) / sizes
        within, total = ((targets - means[members]) ** 2).sum(), count * targets.var()
    else:  # the variance of classes is their Gini impurity
        pairs, counts = np.unique(members * count + targets, return_counts=True)
        within = count - (counts**2 / sizes[pairs // count]).sum()
        total = count - (np.bincount(targets) ** 2).sum() / count
    if not total:
        return 0.0
    share = 1 - (within / (count - len(sizes))) / (total / (count - 1))
    chance = np.sqrt(2 * len(sizes) / (count - len(sizes)) / count)  # its standard error
    return float(share) if share > 3 * chance else 0.0


def _is_arbitrary(
    values: Any, members: np.ndarray, targets: np.ndarray, is_regression: bool
) -> bool:
    """Tells whether the values are only names. Among measures, neighbours have like targets."""
    numbers = to_numeric(Series(values).str.replace(",", "."), errors="coerce").to_numpy(float)
    if np.isnan(numbers).mean() > 0.2:
        return True
    places = numbers.argsort().argsort()[members]
    # Joining each value with its neighbours keeps a trend, but only a third of an accident.
    alone, paired = (_share_explained(places // n, targets, is_regression) for n in (1, 3))
    return paired < 0.55 * alone
