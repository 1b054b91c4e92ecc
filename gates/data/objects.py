"""The gate on data in an object store: no object is written, removed or added while a run depends on it."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager

from ...contracts.errors import STOPPED, BenchgateError, ExecutionError
from ...contracts.storage import Bucket, Snapshot
from ...storage.object_store import remove_object, versions

NAMED = 3


def snapshot(folder: Bucket, seal: str | None = None, *, grows: bool = False) -> Snapshot:
    """Take it before the objects are hashed, so that no change falls between the two."""
    return Snapshot(folder, versions(folder.uri, folder.store), seal, grows)


@contextmanager
def unchanged(snapshots: Iterable[Snapshot]) -> Iterator[None]:
    """Checks after the block, also if it failed: an engine must not be blamed for data that changed under it."""
    try:
        yield
    except Exception as error:
        if not (isinstance(error, BenchgateError) and error.code in (*STOPPED, "DATA_VERIFICATION_FAILED")):
            check_unchanged(snapshots)
        raise
    check_unchanged(snapshots)


def check_unchanged(snapshots: Iterable[Snapshot]) -> None:
    changes = {}
    for before in {each.folder: each for each in snapshots}.values():
        changes |= (found := _changes(before))
        if found and before.seal:
            remove_object(before.seal, before.folder.store)
    if changes:
        named = "; ".join(f"{uri} {what}" for uri, what in list(changes.items())[:NAMED])
        more = f"; and {len(changes) - NAMED} more" if len(changes) > NAMED else ""
        raise ExecutionError(
            "DATA_VERIFICATION_FAILED",
            f"The data changed during the run: {named}{more}.",
            "Another program, another run or a lifecycle rule wrote to benchgate's folder in the bucket.",
            "Run again when nothing else writes there. The next run makes the damaged objects again.",
            objects=dict(list(changes.items())[:100]),
        )


def _changes(before: Snapshot) -> dict[str, str]:
    then, now = before.versions, snapshot(before.folder).versions
    changed = (uri for uri in sorted(then if before.grows else then | now) if then.get(uri) != now.get(uri))
    return {uri: "is missing" if uri not in now else "was replaced" if uri in then else "is new" for uri in changed}
