"""The benchmark and the platforms that a result's JSON is about, whatever its kind. Filters go by these."""

from pathlib import Path
from typing import Any

from ...contracts.request import split_platform
from ...storage.names.workload_names import name_of


def benchmark_of(document: dict[str, Any]) -> str | None:
    if isinstance(recorded := document.get("benchmark"), dict):
        return recorded.get("name")
    name = (document.get("request") or {}).get("benchmark")
    return name_of(Path(name)) if name and "/" in name else name


def platforms_of(document: dict[str, Any]) -> list[dict[str, Any]]:
    """Each as the fields of a request."""
    if "platform" in (request := document.get("request") or {}):
        release = request.get("platform_version") or document.get("platform", {}).get("release")
        return [request | {"platform_version": release}]
    named = [*request.get("platforms", ()), *(request[side] for side in ("baseline", "candidate") if side in request)]
    return [{"platform": name, **parts} for name, parts in map(split_platform, named)]
