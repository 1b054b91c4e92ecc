"""`show RUN --profile QUERY`."""

from collections.abc import Iterable

from ...contracts.errors import BenchgateError
from ...reports.page import Block, Text, warning_blocks
from ...reports.pages.profile import pair_blocks, profile_blocks
from ...results.stored import Stored
from ..operations import stored_runs
from .page_view import print_blocks
from .progress import progress_display
from .terminal import console, emit


def show_profile(result: Stored, query: str, as_json: bool) -> None:
    if kept := stored_runs.kept_profiles(result, query):
        title = f"Profiles of {kept.query}, taken off the clock by run {kept.run_id}"
        emit(kept, as_json, lambda _: _print(title, pair_blocks(kept.query, kept)))
        return
    from ...deployments.local import run_profile
    from ...tasks.launch import Launch

    with progress_display() as show:
        taken = run_profile({"run_id": result.run.id, "query": query}, Launch(on_progress=show))
    if taken.error:
        raise BenchgateError.from_dict(taken.error.model_dump())
    assert taken.summary
    blocks = [Text(f"{taken.verdicts[0].text}\n"), *profile_blocks(taken.summary), *warning_blocks(taken.warnings)]
    emit(taken.document(), as_json, lambda _: _print(taken.title, blocks))


def _print(title: str, blocks: Iterable[Block]) -> None:
    console().print(title, style="bold")
    print_blocks(blocks)
