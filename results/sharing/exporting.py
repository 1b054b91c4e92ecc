"""Write results, the runs that they are made of, and their plans into one bundle."""

import json
from collections.abc import Iterator, Sequence
from pathlib import Path
from zipfile import ZIP_DEFLATED, ZipFile

from pydantic import Field

from ...contracts.errors import invalid
from ...contracts.sample import Record
from ...storage.files import new_file
from .. import store
from ..signing import own_key, sign
from ..store.plans import are_private, to_send
from ..stored import Stored
from ..withheld import withheld
from . import bundle


class ExportedRun(Record):
    id: str
    title: str
    plans: bool
    withheld: bool = Field(default=False, description="It was signed again, without its values, plans or quoted SQL.")


class Exported(Record):
    file: Path
    runs: list[ExportedRun]
    missing: list[str] = Field(description="Runs that an exported result names, and that are not stored here.")


def export_bundle(files: Sequence[Path], target: Path, *, private_plans: bool = False) -> Exported:
    """The plans of a workload quote its SQL, so they go along only with `private_plans`."""
    runs, named = [], []
    with new_file(target, "out") as draft:
        with ZipFile(draft, "x", ZIP_DEFLATED) as archive:
            for file, result in _with_their_runs(files):
                copy = _safe_copy(file, result, private_plans)
                archive.writestr(f"results/{result.run.id}.json", copy or file.read_bytes())
                if plans := (private_plans or not are_private(result)) and to_send(result):
                    archive.writestr(f"plans/{result.run.id}.json", json.dumps(plans, indent=1))
                runs.append(ExportedRun(id=result.run.id, title=result.title, plans=bool(plans), withheld=bool(copy)))
                named += result.parts
            bundle.check_size(target, archive.infolist())
        bundle.check_limit(target, "would have", draft.stat().st_size, bundle.LARGEST_BYTES)
    return Exported(file=target, runs=runs, missing=sorted(set(named) - {run.id for run in runs}))


def _safe_copy(file: Path, result: Stored, private_plans: bool) -> str | None:
    """Of a result that an earlier release wrote with more than may be shared. None if the file will do."""
    document = store.read_document(file)
    if (safe := withheld(document, keep_plans=private_plans)) == document:
        return None
    if result.public_key == own_key() and all(each.passed for each in store.parsed(safe, file).checks()):
        return json.dumps(safe | {"signature": sign(safe).model_dump()}, indent=1)
    if result.public_key != own_key() and safe.get("plans") == document.get("plans"):
        return None  # its signer chose to share it
    if private_plans:
        return None
    message = f"Run {result.run.id} quotes its workload's SQL, which cannot be taken out of this signed result."
    raise invalid("run", message, "Leave it out, or add --plans to export it as it is.")


def _with_their_runs(files: Sequence[Path]) -> Iterator[tuple[Path, Stored]]:
    """A result brings only runs of its own signer. Anyone can write one that names a run of ours."""
    stored, waiting, seen = {store.id_of(path): path for path in store.stored()}, list(files), set()
    for file in waiting:
        result = store.read(file)
        if result.signature is None:
            message = f"Run {result.run.id} has no signature, so no one could verify or import it."
            raise invalid("run", message, "Leave it out, or make the run again.")
        store.check_id(result, file)
        if result.run.id not in seen:
            seen.add(result.run.id)
            parts = [stored[run] for run in result.parts if run in stored]
            waiting += [part for part in parts if store.read(part).public_key == result.public_key]
            yield file, result
