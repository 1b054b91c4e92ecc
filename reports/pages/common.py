"""The parts of a report that the kinds of result share, so that each reads the same in all of them."""

from collections.abc import Iterable, Iterator, Mapping, Sequence

from ...contracts.counting import grouped, number, size
from ...contracts.evidence import PlatformInfo, System, is_replacement
from ...results.comparison_record import Ratio
from ...results.record import hardware
from ...results.record.figures import ConcurrencyLevel, Resources
from ...results.regression_record import Estimate
from ...results.signers import signer_of
from ...results.stored import Stored, warnings_of
from ..page import Block, Bullets, Error, Fields, Folded, Heading, Page, Text, Verdicts, warning_blocks

UNKNOWN = "unknown"
LEVEL_HEADER = ("clients", "queries/s", "p50 ms", "p95 ms", "queries run")
Deviations = Mapping[str, Sequence[str]]  # by platform or side


def result_page(result: Stored, *blocks: Block, first: Iterable[Block] = ()) -> Page:
    """The verdicts, warnings and any error, then the given blocks, then the run's id, signer and command."""
    opening = [*first, Verdicts(result.verdicts), *warning_blocks(warnings_of(result))]
    opening += [Error(result.error)] if result.error else []
    return Page(result.title, result.shown_status, [*opening, *blocks, Heading("Origin"), *origin_blocks(result)])


def origin_blocks(result: Stored) -> list[Block]:
    origin = {
        "run": f"{result.run.id}, started {result.run.timestamp:%Y-%m-%d %H:%M:%S} UTC",
        "signed by": result.public_key and str(signer_of(result.public_key)),
    }
    return [Fields(origin), *([Text(result.command, "code")] if result.command else [])]


def environment_blocks(system: System, platform: PlatformInfo | None = None) -> list[Block]:
    return platform_blocks("Environment", platform, machine=machine(system))


def machine(system: System) -> str:
    return f"{hardware(system)}, {system.os}"


def platform_blocks(heading: str, platform: PlatformInfo | None, **first: str) -> list[Block]:
    """What was left out of its design is among the deviations."""
    if not platform:
        return [Heading(heading), Fields(first)]
    fields = {
        "engine": platform.version and f"{platform.name} {platform.version} {platform.build}",
        "commit": platform.commit,
        "variant": platform.variant and f"{platform.variant.name or 'from files'} ({platform.variant.digest[:12]})",
        **(platform.registered.fields() if platform.registered else {}),
        "settings": ", ".join(f"{name}={value}" for name, value in platform.settings.items()),
        "isolation": platform.isolation,
        "tables": platform.physical_design,
        "data": platform.data and str(platform.data),
    }
    design = "\n".join(f"{sql};" for sql in platform.design)
    return [Heading(heading), Fields(first | fields), *([Text(design, "code")] if design else ())]


def merged_deviations(deviations: Deviations) -> list[str]:
    """Each deviation once. Those that only some engines have come first, with their names."""
    whose = grouped((text, name) for name, own in deviations.items() for text in dict.fromkeys(own))
    some = [f"{', '.join(names)}: {text}" for text, names in whose.items() if len(names) < len(deviations)]
    return [*some, *(text for text, names in whose.items() if len(names) == len(deviations))]


def replacement_notes(deviations: Deviations) -> Iterator[Block]:
    """For the top of a report, since a ratio then compares two texts as well as two engines."""
    yield from (Text(text, "warning") for text in merged_deviations(deviations) if is_replacement(text))


def deviation_blocks(deviations: Deviations) -> Iterator[Block]:
    if others := [text for text in merged_deviations(deviations) if not is_replacement(text)]:
        yield Folded("Deviations", [Bullets(others)])


def seconds(value: float | None) -> str:
    return UNKNOWN if value is None else f"{value:,.{2 if value < 10 else 1}f} s"


def ratio_text(ratio: float) -> str:
    """Two decimals would show a large gain as 0.00."""
    return f"{ratio:.2f}" if ratio >= 0.01 else f"{ratio:.2g}"


def ratio_cells(found: Ratio | Estimate | None) -> tuple[str, str]:
    """A ratio and its interval. What the others are measured against has neither."""
    if not found:
        return "1", "-"
    ends = "none" if found.low is None or found.high is None else f"{ratio_text(found.low)} to {ratio_text(found.high)}"
    return ratio_text(found.ratio), ends


def cost_unit(least: float, one: str, many: str) -> tuple[float, str]:
    """How many passes or queries to price, so that the least of their costs has few zeros; and that count in words."""
    counts = {1: f"a {one}", 1e3: f"1,000 {many}", 1e6: f"a million {many}", 1e9: f"a billion {many}"}
    return next((each for each in counts.items() if least * each[0] >= 0.01), (1e9, counts[1e9]))


def stored(resources: Resources, in_memory: bool) -> str:
    return "in memory" if in_memory and resources.storage_bytes is None else size(resources.storage_bytes)


def level_cells(level: ConcurrencyLevel) -> tuple[str, ...]:
    figures = map(number, (level.queries_per_second, level.p50_ms, level.p95_ms))
    return str(level.clients), *figures, f"{level.queries:,}"
