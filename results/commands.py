"""The command line that repeats a run."""

import shlex
from collections.abc import Mapping
from typing import Any

from ..contracts.request import option_name


def command(words: str, request: Mapping[str, Any], *positional: str, **resolved: object) -> str:
    """Each field of the request that has a value becomes the option of its name."""
    fields = {**request, **resolved}
    if release := fields.pop("platform_version", None):
        fields["platform"] += f"@{release}"
    if fields.get("storage") == "native":
        del fields["storage"]
    line = ["benchgate", *words.split(), *positional]
    if benchmark := fields.pop("benchmark", None):
        line.append(benchmark)
    for name, value in fields.items():
        option = option_name(name)
        if isinstance(value, bool):
            line += [option] * value
            continue
        for each in _values(value):
            line += [f"{option}={each}"] if each.startswith("-") else [option, each]
    return shlex.join(line)


def settling_command(run_id: str) -> str:
    """Has a judge grade an agent's undecided answers. It names no model, since providers retire them."""
    return f"benchgate agent rescore {run_id} --undecided --judge PROVIDER:MODEL"


def _values(value: object) -> list[str]:
    if isinstance(value, Mapping):
        return [f"{name}={setting}" for name, setting in value.items()]
    if isinstance(value, tuple):
        return list(value)
    if isinstance(value, list):
        return [",".join(map(str, value))] if value else []
    return [] if value is None else [f"{value:g}" if isinstance(value, float) else str(value)]
