"""Run the kit's programs, and read the digests that they are checked against."""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

from ....contracts.errors import ClientError, ExecutionError
from ....machine.processes import run_child

TEMPLATES = tuple(f"query{number}.tpl" for number in range(1, 100))


def pinned() -> dict[str, list[str]]:
    return json.loads(Path(__file__).with_name("kit.json").read_text())


@contextmanager
def output_of(kit: Path, program: str, *options: object, inputs: dict[str, str] | None = None) -> Iterator[Path]:
    """Run a program in a scratch folder, with short relative names: it has 80 bytes for a path, and no check."""
    with TemporaryDirectory() as name:
        scratch = Path(name)
        for file in (*TEMPLATES, "tpcds.idx", program):
            (scratch / file).symlink_to(kit / file)
        for file, text in (inputs or {}).items():
            (scratch / file).write_text(text)
        code, output = run_child([f"./{program}", *options, "-QUIET", "Y"], cwd=scratch)
        if code:
            raise ExecutionError(
                "GENERATOR_FAILED",
                f"{program} failed with exit code {code}: {output.strip()[-400:]}",
                "The disk is full, or the program was built for another system.",
                "Free some space and retry, or add a kit that was built here with `benchgate kit add tpcds PATH`.",
            )
        yield scratch


def not_genuine(problem: str) -> ClientError:
    cause = "It is another release of the kit, or was edited."
    action = "Give an unchanged kit 4.0.0, or leave the path out to download one."
    return ClientError("VALIDATION_INVALID_KIT", f"This is not the TPC-DS kit 4.0.0: {problem}.", cause, action)
