"""Warnings about timings that passed every gate."""

from collections import ChainMap
from collections.abc import Iterator, Mapping
from typing import Any

from ...contracts.counting import first_few, grouped, size
from ...contracts.evidence import PlatformInfo
from ...platforms.engine import SIZE, size_in_bytes
from .facts import Facts

EVEN_SECONDS, EVEN_FROM_SECONDS, EVEN_SHARE = 0.001, 0.02, 0.8
OTHER_LOAD_SHARE = 0.1
CLUSTER_SCALE = 100
EMPTY_ANSWERS = "Timed answers that were empty on both engines"


def timing_warnings(facts: Facts) -> Iterator[str]:
    yield from setting_warnings(facts.platform)
    if not facts.samples:
        return
    data, memory = facts.evidence("verify_data")["bytes"], facts.system.memory_bytes
    if facts.platform.nodes > 1 and facts.benchmark.scaled and facts.benchmark.scale_factor < CLUSTER_SCALE:
        yield (
            f"Scale {facts.benchmark.scale_factor:g} is small for a cluster of {facts.platform.nodes} nodes: "
            f"scheduling will outweigh the work. Use scale {CLUSTER_SCALE} or more."
        )
    if facts.request.get("connection"):
        yield "The engine ran on a server. The hardware and load recorded here are those of the client's machine."
    elif data < memory and SIZE.accepts(limit := _memory_limit(facts)) and size_in_bytes(limit) < data:
        yield (
            f"The data ({size(data)} as Parquet) is larger than the engine's memory_limit, but the system can "
            f"cache it in this machine's memory ({memory / 1e9:.0f} GB), so the timings may say little about storage."
        )
    elif data < memory:
        yield (
            f"The data ({size(data)} as Parquet) fits in this machine's memory ({memory / 1e9:.0f} GB), "
            "so the timings say little about storage."
        )
    if refused := facts.evidence("check_timings").get("refused"):
        yield f"The engine ran no fresh form of {', '.join(refused)}, so a result cache is not ruled out there."
    if why := facts.evidence("measure").get("not_cold"):
        yield f"No cold test was made: {why}."
    if _too_even(facts):
        yield "Timings are too even: most queries repeat to the millisecond. Something else may be setting the pace."
    yield from other_load_warnings(facts.evidence("measure")["other_load"])
    if empty := facts.evidence("qualify")["empty"]:
        yield f"Qualification proves nothing for {', '.join(empty)}: empty tables give the same answer."
    if count := facts.evidence("audit")["empty"]:
        yield f"{EMPTY_ANSWERS}, or that empty tables give too, are not counted as audited: {count}."
    yield from audit_warnings(facts.evidence("audit"), facts.evidence("qualify"))


def setting_warnings(platform: PlatformInfo) -> Iterator[str]:
    for name, value in platform.overridden.items():
        yield f"The engine does not report the {name} that was asked for, so the run is filed under {name}={value}."


def audit_warnings(audit: Mapping[str, Any], *qualifications: Mapping[str, Any]) -> Iterator[str]:
    reasons = [*(each.get("why_unconfirmed", {}) for each in qualifications), audit.get("unconfirmed_queries", {})]
    whys = dict(ChainMap(*reasons)).items()
    alike = grouped((why.replace(f"answers/{query}.csv", "answers/QUERY.csv"), (query, why)) for query, why in whys)
    for why, own in alike.items():
        yield f"{first_few([query for query, _ in own])} unconfirmed: {why if own[1:] else own[0][1]}"


def other_load_warnings(share: float) -> Iterator[str]:
    if share > OTHER_LOAD_SHARE:
        yield f"Other processes used {share:.0%} of the machine during a timed test. Repeat the run on a quiet machine."


def _memory_limit(facts: Facts) -> str:
    registered = facts.platform.registered.settings if facts.platform.registered else {}
    asked = (registered | facts.request.get("settings", {})).get("memory_limit", "")
    return "" if "memory_limit" in facts.platform.overridden else asked


def _too_even(facts: Facts) -> bool:
    times = grouped((sample.query, sample.seconds) for sample in facts.timed_queries("power"))
    spreads = [max(each) - min(each) for each in times.values() if len(each) >= 3 and min(each) >= EVEN_FROM_SECONDS]
    return len(spreads) >= 3 and sum(spread < EVEN_SECONDS for spread in spreads) >= EVEN_SHARE * len(spreads)
