"""The parts of a report that the kinds of result share."""

from collections.abc import Iterable

from ...contracts.evidence import PlatformInfo, System
from ...results.record import hardware
from ...results.signers import signer_of
from ...results.stored import Stored, warnings_of
from ..page import Block, Error, Fields, Heading, Page, Text, Verdicts, warning_blocks


def result_page(result: Stored, *blocks: Block, first: Iterable[Block] = ()) -> Page:
    """The verdicts, warnings and any error, then the given blocks, then the run's id, signer and command."""
    opening = [*first, Verdicts(result.verdicts), *warning_blocks(warnings_of(result))]
    opening += [Error(result.error)] if result.error else []
    return Page(result.title, result.status, [*opening, *blocks, Heading("Origin"), *origin_blocks(result)])


def origin_blocks(result: Stored) -> list[Block]:
    origin = {
        "run": f"{result.run.id}, started {result.run.timestamp:%Y-%m-%d %H:%M:%S} UTC",
        "label": result.run_label,
        "signed by": result.signature and str(signer_of(result.signature.public_key)),
    }
    return [Fields(origin), *([Text(result.command, "code")] if result.command else [])]


def environment_blocks(system: System, platform: PlatformInfo | None = None) -> list[Block]:
    return [
        Heading("Environment"),
        Fields({"machine": machine(system), **(platform_fields(platform) if platform else {})}),
    ]


def machine(system: System) -> str:
    return f"{hardware(system)}, {system.os}"


def platform_fields(platform: PlatformInfo) -> dict[str, str | None]:
    return {
        "engine": platform.version and f"{platform.name} {platform.version} {platform.build}",
        "commit": platform.commit,
        **(platform.registered.fields() if platform.registered else {}),
        "settings": ", ".join(f"{name}={value}" for name, value in platform.settings.items()),
        "isolation": platform.isolation,
        "design": platform.physical_design,
        "data": platform.data and str(platform.data),
    }
