"""Have math-verify compare formulas by value, under a time limit."""

import asyncio
from importlib.util import find_spec
from pathlib import Path

from ...contracts.errors import PlatformError, install_command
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
        cause = "It compares formulas by value, and is an extra."
        action = f"Run: {install_command(REQUIREMENT, extra='math')}"
        raise PlatformError("MATH_NOT_INSTALLED", "Grading formulas needs math-verify.", cause, action)


class FormulaChecker:
    """Its process starts with the first formula, so most runs have none."""

    def __init__(self) -> None:
        spec = AgentSpec(kind="function", target=f"{__package__}.math_host:equal", folder=Path(__file__).parent)
        self.process, self.turn = Hosted(spec, "match"), asyncio.Lock()

    async def grade(self, formulas: Formulas) -> Grade:
        if not is_installed():  # only where numbers are expected: `check_installed` stops any other run
            return Grade.undecided("It gives a formula, and comparing that needs benchgate's extra `math`.")
        async with self.turn:
            return await self._compare(formulas)

    async def _compare(self, formulas: Formulas) -> Grade:
        await self.process.prepare()
        try:
            async with asyncio.timeout(FORMULA_SECONDS):
                is_equal = await self.process.call(*formulas)
        except (TimeoutError, AgentFailed):
            return Grade.undecided(f"Its formula could not be worked out, or not in {FORMULA_SECONDS} s.")
        if is_equal is None:
            return Grade.undecided("Its formula, or the expected one, could not be read.")
        return PASSED if is_equal else Grade.failed("wrong answer", f"Its formula is {formulas.given[:60]}.")
