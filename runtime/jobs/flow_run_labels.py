"""A flow run's name and tags, by which Prefect's list of runs shows what was tested and how it ended."""

import re
from collections.abc import Sequence
from uuid import UUID

from coolname.data import config as WORD_LISTS
from prefect.client.orchestration import SyncPrefectClient
from prefect.client.schemas.filters import ArtifactFilter

from ...results.stored import Stored

OUR_TAGS = ("platform:", "status:", "error:")
OUR_NAME = re.compile(r"(?:.* \| )?(.+-[0-9a-f]{12})")  # the outcome, if it has one, then the work and the run's id


def begin_attempt(client: SyncPrefectClient, flow_run: UUID, name: str | None, platforms: Sequence[str]) -> None:
    """A name that the user typed stays. A retry loses the earlier attempt's artifacts, whose result is still stored."""
    current = client.read_flow_run(flow_run)
    is_free = _is_made_up(current.name) or OUR_NAME.fullmatch(current.name)
    tags = [*(tag for tag in current.tags if not tag.startswith(OUR_TAGS)), *(f"platform:{p}" for p in platforms)]
    client.update_flow_run(flow_run, name=name if is_free else None, tags=sorted(set(tags)))
    if current.run_count > 1:
        for artifact in client.read_artifacts(artifact_filter=ArtifactFilter(flow_run_id={"any_": [flow_run]})):  # pyright: ignore
            client.delete_artifact(artifact.id)


def show_outcome(client: SyncPrefectClient, flow_run: UUID, result: Stored) -> None:
    current, error = client.read_flow_run(flow_run), result.error
    # A figure that needs its disclaimer beside it has no room in a name.
    finding = error.code if error else None if result.label else result.finding
    outcome = f"{result.status}: {finding}" if finding else result.status
    ours = OUR_NAME.fullmatch(current.name)
    tags = [*(tag for tag in current.tags if not tag.startswith(("status:", "error:"))), f"status:{result.status}"]
    client.update_flow_run(
        flow_run, name=ours and f"{outcome} | {ours[1]}", tags=[*tags, *([f"error:{error.code}"] if error else [])]
    )


def _is_made_up(name: str) -> bool:
    """Prefect names a run that was given no name after an adjective and an animal, from these lists."""

    def words(kind: str) -> set[str]:
        return {word for own in WORD_LISTS[kind]["lists"] for word in WORD_LISTS[own]["words"]}  # pyright: ignore

    adjective, _, animal = name.partition("-")
    return adjective in words("adj_any") and animal in words("subj")
