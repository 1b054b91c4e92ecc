"""Who was measured in each cited result."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any, Literal

from ...contracts.counting import grouped
from ...contracts.evidence import PlatformInfo
from ...contracts.request import split_platform
from ...results.agent_record import AgentResult
from ...results.comparison_record import ComparisonResult
from ...results.record import BenchmarkInfo
from ...results.regression_record import RegressionResult
from ...results.stored import Stored

Role = Literal["baseline", "candidate"]


@dataclass(eq=False)
class Side:
    """A run's platform or agent, or one side of a regression check."""

    name: str
    platform: str
    run: str
    version: str = ""
    changes: dict[str, str] = field(default_factory=dict)  # its settings, its variant and its label
    work: BenchmarkInfo | None = None
    role: Role | None = None
    is_plain: bool = True  # whether the platform's bare name means it, if another side has that platform too
    wholes: list[str] = field(default_factory=list)  # the runs that it is a part of

    @property
    def only_query(self) -> str | None:
        """If it ran one, a text need not name it."""
        return self.work.queries[0] if self.work and len(self.work.queries) == 1 else None


def sides_of(results: Sequence[Stored]) -> dict[str, list[Side]]:
    """By run. A comparison shares its sides with the runs that it is made of."""
    own: dict[str, list[Side]] = {}
    for result in sorted(results, key=lambda each: (each.kind != "comparison", each.run.timestamp)):
        run, work = result.run.id, getattr(result, "benchmark", None)
        work = work if isinstance(work, BenchmarkInfo) else None
        if isinstance(result, ComparisonResult):
            entries = result.summary.entries if result.summary else []
            own[run] = [_side(each.name, each.run_id, each.details and each.details.platform, None) for each in entries]
            for side in own[run]:
                side.wholes.append(run)
                own[side.run] = [side]
        elif isinstance(result, RegressionResult):
            own[run] = [
                _side(result.request[role], run, getattr(result, role).platform, work)
                for role in ("baseline", "candidate")
            ]
            own[run][0].role, own[run][1].role = "baseline", "candidate"
            own[run][0].is_plain = own[run][1].is_plain = True
        elif isinstance(result, AgentResult):
            own[run] = [Side(result.agent.name, result.agent.name, run, changes=_label(result.run.label))]
        elif run in own:
            own[run][0].work = work
        else:
            request, platform = getattr(result, "request", {}), getattr(result, "platform", None)
            settings = ",".join(map("=".join, request.get("settings", {}).items()))
            name = ":".join(filter(None, (platform.name if platform else request["platform"], settings)))
            own[run] = [_side(name, run, platform, work)]
            own[run][0].changes |= _label(result.run_label)
    _cast_roles([side for run, sides in own.items() for side in sides if side.run == run and not side.role])
    return own


def _side(name: str, run: str, platform: PlatformInfo | None, work: BenchmarkInfo | None) -> Side:
    bare, parts = split_platform(name) if not platform or name.startswith(platform.name) else (name, {})
    changes: dict[str, Any] = parts.pop("settings", {}) | parts
    if platform and platform.variant:
        changes["variant"] = platform.variant.name or "variant"
    version = changes.pop("platform_version", None)
    is_plain = not (changes or version)
    version = (platform and platform.version) or version or ""
    return Side(name, platform.name if platform else bare, run, version, changes, work, is_plain=is_plain)


def _label(label: str | None) -> dict[str, str]:
    return {"label": label} if label else {}


def _cast_roles(sides: Sequence[Side]) -> None:
    """Of two runs on one platform, "before" is the one without a change, or else the earlier."""
    for alike in grouped((side.platform, side) for side in sides).values():
        ordered = sorted(alike, key=lambda side: not side.is_plain)
        for side in ordered:
            is_later = side is not ordered[0] and (len(alike) == 2 or not side.is_plain)
            side.role = "candidate" if is_later or "variant" in side.changes else "baseline"
