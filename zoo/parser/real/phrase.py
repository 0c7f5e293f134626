"""The Phrase network for real text."""

from zoo.parser.real.chart import PLACES
from zoo.parser.real.network import Network


class PhraseNetwork(Network):
    """The network scores each word as a head, a verb's head, before or after its head, or outside.

    Its features are those scores, so it needs no further labelling units.
    """

    def feature_sizes(self) -> list[int]:
        return [len(PLACES)]
