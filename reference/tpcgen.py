"""Run the pinned tpcgen-cli, after checking its digest."""

import base64
from importlib.metadata import PackageNotFoundError, distribution
from pathlib import Path

from ..contracts.errors import ExecutionError, PlatformError, install_command
from ..machine.processes import run_child
from ..storage.files import sha256

VERSION = "4.0.0"


def genuine_program() -> Path:
    """The program that the pinned package installed, checked against the package's own digest. PATH plays no part."""
    try:
        package = distribution("tpcgen-cli")
    except PackageNotFoundError:
        raise _missing() from None
    record = next((file for file in package.files or () if file.name == "tpcgen-cli"), None)
    if record is None or not (program := Path(record.locate())).is_file():
        raise _missing()
    digest = base64.urlsafe_b64encode(bytes.fromhex(sha256(program))).decode().rstrip("=")
    if package.version != VERSION or record.hash is None or record.hash.value != digest:
        raise PlatformError(
            "GENERATOR_NOT_GENUINE",
            f"{program.resolve()} is not the program of tpcgen-cli {VERSION}.",
            "Another version is installed, or the program was replaced.",
            _reinstall(),
        )
    return program


def describe() -> str:
    genuine_program()
    return f"tpcgen-cli {VERSION}"


def run(*arguments: object) -> None:
    code, output = run_child([genuine_program(), *arguments, "--quiet"])
    if code:
        raise ExecutionError(
            "GENERATOR_FAILED",
            f"tpcgen-cli failed with exit code {code}: {output.strip()[-400:]}",
            "The disk is full, or memory ran out.",
            "Free some space, for instance with `benchgate data clean`, and retry.",
        )


def _missing() -> PlatformError:
    cause = "The installation is incomplete. benchgate never makes up data in its place."
    return PlatformError("GENERATOR_MISSING", "The data generator tpcgen-cli is not installed.", cause, _reinstall())


def _reinstall() -> str:
    return f"Run: {install_command('--force-reinstall', f'tpcgen-cli=={VERSION}')}"
