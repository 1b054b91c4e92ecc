"""The parts of a report that every kind of result has."""

from ...results.signers import signer_of
from ...results.stored import Stored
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


def warnings_of(result: Stored) -> list[str]:
    if result.signature is None:
        return ["This result has no signature, so nothing shows that it is unedited.", *result.warnings]
    if not (signer := signer_of(result.signature.public_key)).known:
        return [f"This result was signed by {signer}. Anyone can make a key.", *result.warnings]
    return result.warnings
