"""Tell the user how to add a package to the environment that is running."""

import shlex
import sys
from importlib.util import find_spec
from pathlib import Path

CHECKOUT = Path(__file__).parents[1]


def install_command(*arguments: str, extra: str | None = None) -> str:
    """`extra` names the benchgate extra that installs the same packages."""
    if extra and Path(sys.prefix) == CHECKOUT / ".venv":
        return shlex.join([str(CHECKOUT / "bin" / "setup"), extra])
    if find_spec("pip") or not find_spec("uv"):
        return shlex.join([sys.executable, "-m", "pip", "install", *arguments])
    # `uv tool` leaves pip out.
    return shlex.join([sys.executable, "-m", "uv", "pip", "install", *arguments, "--python", sys.executable])
