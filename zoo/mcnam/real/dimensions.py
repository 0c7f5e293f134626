"""Infers the dimensions of a set of tags, such as case and number, from their bundles."""

from collections import Counter, defaultdict
from collections.abc import Iterable
from itertools import permutations


def infer_dimensions(bundles: Iterable[Iterable[str]]) -> list[list[str]]:
    """Groups tags so that no two tags of a dimension share a bundle.

    Of the groups open to a tag, it joins the one whose tags it most often replaces in bundles
    that are otherwise equal. Tags that replace none, such as word classes, group together.
    """
    companions: dict[str, set[str]] = defaultdict(set)
    fillers: dict[frozenset[str], list[str]] = defaultdict(list)
    for bundle in set(map(frozenset, bundles)):
        for tag in bundle:
            companions[tag] |= bundle
            fillers[bundle - {tag}].append(tag)
    contrasts = Counter(pair for tags in fillers.values() for pair in permutations(tags, 2))

    dimensions: list[list[str]] = []
    contrasting = {tag for tag, _ in contrasts}
    for tag in sorted(companions, key=lambda t: (t not in contrasting, -len(companions[t]), t)):
        affinity = {
            number: sum(contrasts[tag, other] for other in tags)
            for number, tags in enumerate(dimensions)
            if companions[tag].isdisjoint(tags) and (tags[0] in contrasting) == (tag in contrasting)
        }
        best = max(affinity, key=affinity.__getitem__, default=None)
        if best is None or (tag in contrasting and not affinity[best]):
            dimensions.append([tag])
        else:
            dimensions[best].append(tag)
    return sorted(map(sorted, dimensions))
