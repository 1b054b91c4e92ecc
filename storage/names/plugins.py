"""Find benchmarks and platforms. Ours and other people's alike are entry points."""

import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from importlib.metadata import EntryPoint
from typing import Any, Literal, TypeVar

from ...contracts.errors import BenchgateError, PlatformError, unknown
from . import registered_platforms
from .registered_platforms import PLATFORMS
from .registry import fold, installed

Kind = Literal["benchmark", "platform"]
Found = TypeVar("Found")
ATTRIBUTES = {"benchmark": ("title", "queries", "load"), "platform": ("title", "options", "schemes")}


def names(kind: Kind) -> list[str]:
    return list(installed(kind))


def platforms_of(engine: type) -> list[str]:
    """The installed ones that it is or inherits from, the nearest first. By name, since loading another could fail."""
    classes, entries = (f"{base.__module__}:{base.__name__}" for base in engine.__mro__), installed("platform")
    return [name for each in classes for name, entry in entries.items() if entry.value == each]


def registration(platform: str) -> registered_platforms.Registration | None:
    """None for an installed platform. `platform` is spelt as `find` gives it."""
    return None if platform in names("platform") else registered_platforms.read(platform)


def find(kind: Kind, name: object) -> EntryPoint:
    """Look a name up, whatever its case and punctuation: `TPC-H` is `tpch`.

    A registered platform's entry has its own name, and the class of the platform that it was made from.
    """
    for entry in installed(kind).values():
        if fold(entry.name) == fold(str(name)):
            return entry
    if kind != "platform":
        raise unknown(kind, name, names(kind))
    if not (own := PLATFORMS.known(str(name))):
        error = unknown(kind, name, PLATFORMS.all_names())
        if re.search(r"[/\\]", str(name)):
            error.likely_cause, error.details["nearest"] = "A platform is a name, and never a path.", None
            error.action = (
                "On the machine that runs it, give that build a name: benchgate platform add NAME --from PLATFORM "
                "--python PATH, where PATH is the Python that has it installed."
            )
        raise error
    registered = registered_platforms.read(own)
    if not (entry := installed(kind).get(base := registered.base)):
        error = unknown(kind, base, names(kind))
        error.message = f"{own} was made from the platform {str(base)[:80]}, which is not installed."
        raise error
    return EntryPoint(own, target(base, registered), entry.group)


def target(base: str, registered: registered_platforms.Registration | None) -> str:
    """The class that a worker hosts, as `module:Class`."""
    return find("platform", base).value + (
        f".dialects.{registered.dialect}" if registered and registered.dialect else ""
    )


def load(kind: Kind, name: str) -> Any:
    with blamed(kind, name):
        plugin = find(kind, name).load()
        if lacking := [each for each in ATTRIBUTES[kind] if not hasattr(plugin, each)]:
            raise TypeError(f"{find(kind, name).value} is no {kind}, as it has no {lacking[0]}")
        return plugin


@contextmanager
def blamed(kind: Kind, name: str) -> Iterator[None]:
    """For a block that runs only the plug-in's code: anything unforeseen is reported as the plug-in's fault."""
    entry = find(kind, name)
    try:
        yield
    except (BenchgateError, KeyboardInterrupt):
        raise
    except BaseException as error:  # also sys.exit() at import
        raise PlatformError(
            "PLUGIN_BROKEN",
            f"The {kind} {entry.name} cannot be loaded: {type(error).__name__}: {str(error)[:300]}.",
            "The package that provides it is faulty, incomplete, or was written for another version of benchgate.",
            f"Install {entry.dist.name if entry.dist else entry.module} again, from where you got it.",
        ) from error


def working(kind: Kind, read: Callable[[str], Found]) -> tuple[dict[str, Found], dict[str, BenchgateError]]:
    """What `read` gives for each plug-in's name, and apart from that the errors of those that are broken."""
    found, broken = {}, {}
    for name in names(kind):
        try:
            with blamed(kind, name):
                found[name] = read(name)
        except BenchgateError as error:
            broken[name] = error
    return found, broken
