"""A profile's report, and the profiles in that of a regression check."""

from collections.abc import Iterator

from ...results.profile.operators import Profile, ProfilePair
from ...results.profile.record import ProfileResult
from ...results.withheld import NO_PLAN, are_withheld, same_plans
from ..page import Block, Folded, Heading, Page, Table, Text
from .common import result_page

MOST_CHANGES = 5
DEEPEST = 25  # levels that are drawn, so that a deep plan leaves room for the figures


def page(result: ProfileResult) -> Page:
    return result_page(result, *([Heading("Operators"), *profile_blocks(result.summary)] if result.summary else ()))


def profile_blocks(profile: Profile) -> Iterator[Block]:
    whole = "" if profile.milliseconds is None else f"{profile.milliseconds:,.1f} ms under the profiler. "
    given = f"Parameters: {', '.join(profile.parameters)}." if profile.parameters else ""
    if whole or given:
        yield Text(f"{whole}{given}".strip())
    total = sum(each.milliseconds or 0 for each in profile.operators)
    if profile.operators:
        rows = [
            (
                "· " * min(each.depth, DEEPEST) + each.title,
                "" if each.milliseconds is None else f"{each.milliseconds:,.2f}",
                f"{each.milliseconds / total:.0%}" if each.milliseconds else "",
                "" if each.rows is None else f"{each.rows:,}",
            )
            for each in profile.operators
        ]
        yield Table(("operator", "ms", "share", "rows"), rows, (1, 2, 3))
    if profile.note:
        yield Text(profile.note, "note")


def pair_blocks(query: str, pair: ProfilePair) -> Iterator[Block]:
    """Both profiles in full."""
    yield Text(pair.finding)
    for side in ("baseline", "candidate"):
        yield Heading(f"{query} on the {side}")
        yield from profile_blocks(getattr(pair, side))


def change_in_words(pair: ProfilePair | None, plans: dict[str, str]) -> str:
    """Results from before profiles were kept have no pair."""
    if any(plan.startswith(NO_PLAN) for plan in plans.values()):
        return pair.finding if pair else "A plan is missing."
    return f"{pair.finding if pair else ''} The plans {'are the same' if same_plans(plans) else 'differ'}.".strip()


def change_blocks(query: str, pair: ProfilePair | None, plans: dict[str, str]) -> Iterator[Block]:
    """For a regression check's report: the operators that changed most, and the plans if they differ."""
    yield Heading(f"Where the time went in {query}")
    yield Text(change_in_words(pair, plans))
    if pair and pair.operator:
        before, after = pair.baseline.by_operator(), pair.candidate.by_operator()
        names = sorted({*before, *after}, key=lambda name: (-abs(after[name] - before[name]), name))[:MOST_CHANGES]
        rows = [(name, *(f"{side[name]:,.2f}" if name in side else "" for side in (before, after))) for name in names]
        yield Table(("operator", "baseline ms", "candidate ms"), rows, (1, 2))
    if are_withheld(plans):
        yield Text(
            f"The plans quote the workload's SQL. Its owner can see them: benchgate show RUN --plan {query}", "note"
        )
        return
    if same_plans(plans):
        both = [Text(plan, "code") for plan in dict.fromkeys(plans.values())]
        yield Folded(f"Plan of {query}", both, ("html", "md") if pair else ("html", "md", "terminal"))
        return
    for side, plan in plans.items():
        yield Heading(f"Plan of {query} on the {side}")
        yield Text(plan, "code")
