"""Have math-verify compare formulas by value, under a time limit."""

from importlib.util import find_spec
from pathlib import Path

from ...contracts.errors import not_installed
from ..matching.formula import Formulas
from ..records import PASSED, AgentFailed, Grade
from ..targets.connect import Hosted
from ..targets.spec import AgentSpec

FORMULA_SECONDS = 10
REQUIREMENT = "math-verify>=0.9,<1"


def is_installed() -> bool:
    return find_spec("math_verify") is not None


def check_installed() -> None:
    if not is_installed():
        raise not_installed("MATH_NOT_INSTALLED", "Grading formulas", "math-verify", REQUIREMENT, extra="math")


def formula_process() -> Hosted:
    """It starts with the first formula, so most runs have none."""
    spec = AgentSpec(kind="function", target=f"{__package__}.math_host:equal", folder=Path(__file__).parent)
    return Hosted(spec, "match")


async def grade_formulas(process: Hosted, formulas: Formulas) -> Grade:
    if not is_installed():  # only where numbers are expected: `check_installed` stops any other run
        return Grade.undecided("It gives a formula, and comparing that needs benchgate's extra `math`.")
    try:
        is_equal = await process.call_within(FORMULA_SECONDS, *formulas)
    except (TimeoutError, AgentFailed):
        return Grade.undecided(f"Its formula could not be worked out, or not in {FORMULA_SECONDS} s.")
    if is_equal is None:
        return Grade.undecided("Its formula, or the expected one, could not be read.")
    return PASSED if is_equal else Grade.failed("wrong answer", f"Its formula is {formulas.given[:60]}.")
