"""A flow run's name and tags, by which Prefect's list of runs shows what was tested and how it ended."""

import re
from collections.abc import Sequence
from uuid import UUID

from coolname.data import config as WORD_LISTS
from prefect.client.orchestration import SyncPrefectClient
from prefect.client.schemas.filters import ArtifactFilter

from ...results.stored import Stored

OUR_TAGS = ("platform:", "status:", "error:")
OUR_NAME = re.compile(r"(?:.* \| )?(.+-(?:[0-9a-f]{12}|refused))")  # any outcome, then the work and the run's id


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
    # A figure that needs its disclaimer beside it has no room in a name.
    code = result.error and result.error.code
    finding = code or (None if result.label else result.finding)
    _show(client, flow_run, [result.status, result.shown_status], finding, code)


def show_refusal(client: SyncPrefectClient, flow_run: UUID, code: str) -> None:
    _show(client, flow_run, ["refused", "rejected"], code, code)


def show_error(client: SyncPrefectClient, flow_run: UUID, code: str) -> None:
    """For a run whose result stands, and whose finding fails the flow."""
    client.update_flow_run(flow_run, tags=[*client.read_flow_run(flow_run).tags, f"error:{code}"])


def _show(
    client: SyncPrefectClient, flow_run: UUID, statuses: list[str], finding: str | None, code: str | None
) -> None:
    """The last of the statuses goes in the name."""
    current = client.read_flow_run(flow_run)
    outcome, ours = ": ".join(filter(None, (statuses[-1], finding))), OUR_NAME.fullmatch(current.name)
    tags = [tag for tag in current.tags if not tag.startswith(("status:", "error:"))]
    tags += [*(f"status:{each}" for each in dict.fromkeys(statuses)), *([f"error:{code}"] if code else [])]
    client.update_flow_run(flow_run, name=ours and f"{outcome} | {ours[1]}", tags=tags)


def _is_made_up(name: str) -> bool:
    """Prefect names a run that was given no name after an adjective and an animal, from these lists."""

    def words(kind: str) -> set[str]:
        return {word for own in WORD_LISTS[kind]["lists"] for word in WORD_LISTS[own]["words"]}  # pyright: ignore

    adjective, _, animal = name.partition("-")
    return adjective in words("adj_any") and animal in words("subj")
