"""Start the engines that check a run's answers."""

from collections.abc import Sequence
from functools import partial
from pathlib import Path
from tempfile import mkdtemp

from ...contracts.evidence import VerifiedData
from ...gates.answer_cache import AnswerCache
from ...gates.auditor import fill_platform
from ...gates.second_engine import SecondEngine
from ...platforms.worker import Worker
from ...storage.caches import work_folder
from ..context import RunContext
from ..evidence import Tested
from ..hosting import python_for, setup_for
from ..jobs.buckets import reaching
from ..plans.auditors import Auditor

AUDIT_SECONDS = 3600  # up to scale 10: when a second engine's query is taken to hang


def second_engine(run: RunContext, tested: Tested, cache: AnswerCache | None = None) -> SecondEngine:
    """The auditor that the request names, which must have qualified, or else the built-in ones."""
    if named := run.plan.auditor:
        if not tested.auditor:
            raise TypeError(f"The auditor {named.name} has not qualified in this run.")
        if cache:
            cache.named[named.name] = named.engine, tested.auditor.cache_key
    auditors = run.plan.auditors(tested.data.largest_table_rows, tested.platform.underlying)
    return asking(run, auditors, tested.data, cache)


def asking(
    run: RunContext, auditors: Sequence[Auditor], data: VerifiedData, cache: AnswerCache | None = None
) -> SecondEngine:
    by_name, benchmark, fill = {each.name: each for each in auditors}, run.plan.benchmark, None
    if auditors and auditors[0].source:
        in_place = auditors[0].reaches(data) and not run.refreshes
        fill = partial(fill_platform, tables=benchmark.tables, data=data, in_place=in_place)
    return SecondEngine(tuple(by_name), benchmark, data, lambda name: _start(run, by_name[name], data), cache, fill)


def _start(run: RunContext, auditor: Auditor, data: VerifiedData) -> Worker:
    """In a folder of its own."""
    kind, url, registration, bucket = auditor.engine, auditor.url(), auditor.registration, run.plan.request.data
    python = python_for(kind, auditor.source and auditor.source.platform_version, registration, url, run.progress)
    folder = Path(mkdtemp(prefix="auditor-", dir=work_folder()))
    setup = setup_for(kind, folder, auditor.settings, registration, url)
    scratch = (
        run.job.bucket(bucket).scratch / folder.name if bucket and auditor.source and kind.reads_object_store else None
    )
    time_limit = AUDIT_SECONDS * max(1, run.plan.scale / 10)
    return run.start_worker(auditor.target, reaching(setup, data.store, scratch), time_limit, python)
