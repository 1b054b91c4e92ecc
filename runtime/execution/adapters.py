"""What is really in force in an engine: its adapter's code, and its settings."""

import hashlib
import inspect
import re
from collections.abc import Iterator, Mapping
from contextlib import suppress
from decimal import Decimal
from pathlib import Path

from ...contracts import tables
from ...platforms.engine import SIZE, Engine, size_in_bytes
from ...storage.files import sha256

OURS = Path(inspect.getfile(Engine)).parent
RESOURCES = ("threads", "memory_limit")
SWITCHES = {"true": "1", "on": "1", "yes": "1", "false": "0", "off": "0", "no": "0"}


def adapter_digest(engine: type[Engine]) -> str:
    """Of the source of the class and its bases, with the modules beside them, which they may import."""
    files = {Path(inspect.getfile(tables)), *(OURS.parent / "sql" / "dialects").glob("*.py")}
    for base in (each for each in engine.__mro__ if each.__module__ not in ("abc", "typing")):
        with suppress(TypeError, OSError):  # it has no file
            files.update(_source_files(base))
    return hashlib.sha256("".join(sorted(sha256(file) for file in files if file.is_file())).encode()).hexdigest()[:12]


def _source_files(kind: type) -> Iterator[Path]:
    file = Path(inspect.getfile(kind))
    yield file
    if depth := kind.__module__.count(".") + (file.stem == "__init__"):
        package = OURS if OURS in file.parents else file.parents[depth - 1]
        yield from (each for pattern in ("*.py", "*.sql") for each in package.rglob(pattern))
    elif file.parent.name not in ("site-packages", "dist-packages"):
        yield from (each for pattern in ("*.py", "*.sql") for each in file.parent.glob(pattern))


def overridden(asked: Mapping[str, str], live: Mapping[str, str]) -> dict[str, str]:
    """The settings that the engine does not run with, each with the value in force."""
    reported = {name.lower(): value for name, value in live.items()}
    unreported = {name: "unknown" for name in RESOURCES if name in asked and name not in reported}
    return unreported | {n: reported[n] for n in asked if n in reported and not _same(asked[n], reported[n])}


def _same(asked: str, live: str) -> bool:
    """Engines write one value in many ways: 512MB as 512.0 MiB or 536870912, and true as on."""
    live = live.strip().lower()
    if SIZE.accepts(asked) and (size := re.fullmatch(r"(\d+(?:\.(\d+))?) ?([kmgt]?)(?:i?b|bytes)?", live)):
        unit = 1024 ** " kmgt".index(size[3] or " ")
        last_digit = unit / 10 ** len(size[2] or "")
        return -last_digit / 2 <= size_in_bytes(asked) - float(size[1]) * unit < last_digit
    if all(re.fullmatch(r"\d+(\.\d+)?", value) for value in (asked, live)):
        return Decimal(asked) == Decimal(live)
    words = [{SWITCHES.get(word, word) for word in re.split(r"\s*,\s*", value)} for value in (asked.lower(), live)]
    return words[0] == words[1]
