"""`show RUN --profile QUERY`."""

from collections.abc import Iterable

from ...contracts.errors import BenchgateError
from ...reports.page import Block, Text, warning_blocks
from ...reports.pages.profile import pair_blocks, profile_blocks
from ...results.stored import Stored
from ..operations import stored_runs
from .page_view import print_blocks
from .progress import run_here
from .terminal import console, emit


def show_profile(result: Stored, query: str, as_json: bool) -> None:
    if kept := stored_runs.kept_profiles(result, query):
        title = f"Profiles of {kept.query}, taken off the clock by run {kept.run_id}"
        emit(kept, as_json, lambda _: _print(title, pair_blocks(kept.query, kept)))
        return
    from ...runtime.plans.profile import plan_profile

    taken = run_here(plan_profile({"run_id": result.run.id, "query": query}, local=True))
    if taken.error:
        raise BenchgateError.from_dict(taken.error.model_dump())
    blocks = [Text(f"{taken.verdicts[0].text}\n"), *profile_blocks(taken.summary), *warning_blocks(taken.warnings)]
    emit(taken.document(), as_json, lambda _: _print(taken.title, blocks))


def _print(title: str, blocks: Iterable[Block]) -> None:
    console().print(title, style="bold")
    print_blocks(blocks)
