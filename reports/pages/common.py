"""The parts of a report that the kinds of result share."""

from ...contracts.evidence import PlatformInfo, System
from ...results.record import hardware
from ...results.signers import signer_of
from ...results.stored import Stored, warnings_of
from ..page import Block, Fields, Heading, Page, Text, Verdicts


def result_page(result: Stored, *blocks: Block) -> Page:
    """The verdicts, warnings and any error, then the given blocks, then the run's id, signer and command."""
    opening: list[Block] = [Verdicts(result.verdicts), *(Text(warning, "warning") for warning in warnings_of(result))]
    if error := result.error:
        reasons = {"error": error.message, "likely cause": error.likely_cause, "action": error.action}
        opening += [Heading(f"{error.code} ({error.category})"), Fields(reasons)]
    return Page(result.title, result.status, [*opening, *blocks, Heading("Origin"), *origin_blocks(result)])


def origin_blocks(result: Stored) -> list[Block]:
    origin = {
        "run": f"{result.run.id}, started {result.run.timestamp:%Y-%m-%d %H:%M:%S} UTC",
        **({"label": result.run_label} if result.run_label else {}),
        "signed by": result.signature and str(signer_of(result.signature.public_key)),
    }
    return [Fields(origin), *([Text(result.command, "code")] if result.command else [])]


def machine_fields(system: System) -> dict[str, str]:
    return {"machine": f"{hardware(system)}, {system.os}"}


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
