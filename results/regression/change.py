"""What a try adds to a regression check: the change, what it cost to build, and how often it was tried before."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any

from ...contracts.counting import counted
from ...contracts.errors import STOPPED
from ...contracts.request import split_platform
from ...reference.outline import Outline
from ...storage.files import sha256_of_values
from .. import store
from ..benchmark.facts import Facts
from ..benchmark.status import trial_reasons_of
from ..regression_record import BuildCost, EarlierTry, RegressionResult, TriedChange
from .decision import SIDES

Request = Mapping[str, Any]


def change_between(
    request: Request, baseline: Facts, candidate: Facts, confirm: Mapping[str, Any], earlier: list[EarlierTry] | None
) -> TriedChange:
    """`request` names the two sides, and `confirm` is the evidence of that stage."""
    variant, settings = candidate.platform.variant, _changed_settings(request)
    rewrites, design = (variant.rewrites, variant.design) if variant else ({}, [])
    tried = candidate.evidence("check_rewrites").get("queries", {})
    loads = baseline.evidence("load"), candidate.evidence("load")
    return TriedChange(
        digest=_digest(request, candidate),
        variant=variant and variant.name,
        rewrites=rewrites,
        design=design,
        settings=settings,
        generated_databases=min((own["databases"] for query, own in tried.items() if query in rewrites), default=None),
        cost=_cost(*loads) if (design or settings) and all(loads) else None,
        index_use=confirm.get("index_use", {}),
        earlier_tries=earlier,
    )


def earlier_tries(digest: str, identity: str | None) -> list[EarlierTry]:
    """The oldest first. One that was cancelled counts too, since it may have been going badly."""
    tries = (each for each in store.mentioning(digest) if isinstance(each, RegressionResult))
    same = [each for each in tries if each.change and each.change.digest == digest]
    return [_as_earlier(each) for each in reversed(same) if each.benchmark.identity == identity]


def tries_in_words(earlier: Sequence[EarlierTry], verdict: str) -> str:
    """Empty unless an earlier try ended otherwise."""
    if all(each.verdict == verdict for each in earlier):
        return ""
    verdicts = ", ".join(f"{count} {name}" for name, count in Counter(each.verdict for each in earlier).items())
    return f"This change was tried {counted(len(earlier), 'time')} before: {verdicts}."


def trial_reasons_of_try(request: Request, baseline: Facts, candidate: Facts, outline: Outline) -> list[str]:
    """For a rewrite alone, the queries that it changes are all the work that there is, unless the mix is asked for."""
    variant = candidate.platform.variant
    if variant and not (variant.design or _changed_settings(request) or outline.weights):
        outline = replace(outline, queries=tuple(variant.rewrites))
    return trial_reasons_of(baseline, outline)


def may_be_cached(rerun: Mapping[str, Any]) -> bool:
    """From the evidence of `check_pair_timings`. A cache on the baseline could only hide a gain."""
    ran, unreached = ([each for each in rerun[name] if each.endswith(" candidate")] for name in ("rerun", "unreached"))
    return not ran or bool(unreached)


def earlier_problems(result: RegressionResult) -> Iterator[str]:
    """Against those of the earlier tries that are stored here."""
    assert result.change
    if (earlier := result.change.earlier_tries) is None:
        yield "it does not count the earlier tries"
    stored = {each.run.id: each for each in store.mentioning(result.change.digest)}
    for each in earlier or ():
        if isinstance(own := stored.get(each.run_id), RegressionResult) and _as_earlier(own) != each:
            yield f"the earlier try {each.run_id} was {_as_earlier(own).verdict}, and not {each.verdict}"


def _as_earlier(result: RegressionResult) -> EarlierTry:
    stopped = result.error and ("cancelled" if result.error.code in STOPPED else "rejected")
    return EarlierTry(run_id=result.run.id, verdict=stopped or result.finding)


def _changed_settings(request: Request) -> dict[str, str]:
    before, after = (split_platform(request[side])[1].get("settings", {}) for side in SIDES)
    return {name: value for name, value in after.items() if before.get(name) != value}


def _digest(request: Request, candidate: Facts) -> str:
    """The same under any name, and whether it comes from a variant's folder or from the command line."""
    variant, work = candidate.platform.variant, candidate.benchmark
    texts = variant.digest if variant and (variant.rewrites or variant.design) else None
    platform = split_platform(request["baseline"])
    standard = None if work.workload else [work.name, work.scale_factor]
    return sha256_of_values(texts, _changed_settings(request), platform, standard)[:32]


def _cost(before: Mapping[str, Any], after: Mapping[str, Any]) -> BuildCost:
    known = {each["statement"] for each in before.get("design", ())}
    added = [each for each in after.get("design", ()) if each["statement"] not in known]
    seconds, sizes = ([each[name] for each in added if each[name] is not None] for name in ("seconds", "bytes"))
    return BuildCost(
        build_seconds=sum(seconds) if seconds else None,
        build_bytes=sum(sizes) if sizes else None,
        load_seconds=(before["seconds"], after["seconds"]),
        storage_bytes=(before.get("storage_bytes"), after.get("storage_bytes")),
    )
