"""`show RUN --profile QUERY`."""

from ...contracts.errors import BenchgateError
from ...reports.page import Text
from ...reports.pages.profile import pair_blocks, profile_blocks
from ...results.profile.record import ProfileResult
from ...results.stored import Stored
from ..operations import stored_runs
from .page_view import print_block
from .progress import progress_display
from .terminal import console, emit


def show_profile(result: Stored, query: str, as_json: bool) -> None:
    if kept := stored_runs.kept_profiles(result, query):
        emit(kept, as_json, _print_pair)
        return
    from ...deployments.local import run_profile
    from ...tasks.launch import Launch

    with progress_display() as show:
        taken = run_profile({"run_id": result.run.id, "query": query}, Launch(on_progress=show))
    if taken.error:
        raise BenchgateError.from_dict(taken.error.model_dump())
    emit(taken.document(), as_json, lambda _: _print_taken(taken))


def _print_taken(result: ProfileResult) -> None:
    assert result.summary
    console().print(result.title, style="bold")
    for block in (Text(f"{result.verdicts[0].text}\n"), *profile_blocks(result.summary)):
        print_block(block)
    for warning in result.warnings:
        print_block(Text(warning, "warning"))


def _print_pair(kept: stored_runs.KeptProfiles) -> None:
    console().print(f"Profiles of {kept.query}, taken off the clock by run {kept.run_id}", style="bold")
    for block in pair_blocks(kept.query, kept):
        print_block(block)
