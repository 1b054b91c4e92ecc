"""The deviations of engines that are shown together, each given once."""

from collections.abc import Iterator, Mapping, Sequence

from ..contracts.counting import grouped
from ..contracts.evidence import is_replacement
from .page import Block, Bullets, Folded, Text

Deviations = Mapping[str, Sequence[str]]  # by platform or side


def merged(deviations: Deviations) -> list[str]:
    """Those that only some engines have come first, with their names."""
    whose = grouped((text, name) for name, own in deviations.items() for text in dict.fromkeys(own))
    some = [f"{', '.join(names)}: {text}" for text, names in whose.items() if len(names) < len(deviations)]
    return [*some, *(text for text, names in whose.items() if len(names) == len(deviations))]


def replacement_notes(deviations: Deviations) -> Iterator[Block]:
    """For the top of a report, since a ratio then compares two texts as well as two engines."""
    yield from (Text(text, "warning") for text in merged(deviations) if is_replacement(text))


def deviation_blocks(deviations: Deviations) -> Iterator[Block]:
    if others := [text for text in merged(deviations) if not is_replacement(text)]:
        yield Folded("Deviations", [Bullets(others)])
