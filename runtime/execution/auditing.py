"""Start the engines that check a run's answers."""

from collections.abc import Mapping, Sequence
from functools import partial
from pathlib import Path
from tempfile import mkdtemp

from ...contracts.answers import count_factor
from ...contracts.errors import PlatformError
from ...contracts.evidence import PlatformInfo, VerifiedData
from ...gates.answer_cache import AnswerCache
from ...gates.auditors import Auditors
from ...gates.meaning import Meaning, Roles
from ...gates.named_auditor import fill_platform
from ...platforms.auditors import installed, underlying_engines
from ...platforms.engine import Engine, EngineInfo
from ...platforms.worker import Worker
from ...reference.outline import Outline
from ...storage.caches import work_folder
from ...storage.files import sha256_of_values
from ..context import Context, RunContext, TurnsPlan
from ..evidence import Tested
from ..hosting import python_for, setup_for
from ..jobs.buckets import reaching
from ..plans.auditors import Auditor, audit_budget, choose, find_auditor, installed_source_engine, is_source_engine
from .adapters import adapter_digest

AUDIT_SECONDS = 3600  # up to scale 10: when an auditor's query is taken to hang


def auditors_for(run: RunContext, tested: Tested) -> Auditors:
    """The auditor that the request names, which must have qualified, or else the built-in ones."""
    plan, data, platform = run.plan, tested.data, tested.platform
    cache = AnswerCache(plan.outline.name, data, plan.outline.declarations(), plan.benchmark.shipped_answers_file)
    if named := plan.auditor:
        if not tested.auditor:
            raise TypeError(f"The auditor {named.name} has not qualified in this run.")
        cache.named[named.name] = named.engine, tested.auditor.cache_key
    is_installed = not (plan.request.connection or plan.request.platform_version or plan.registration or plan.python)
    auditors = plan.auditors(data.largest_table_rows, platform.underlying)
    return judging(run, plan.engine, platform, is_installed, auditors, data, cache)


def auditors_by_side(context: Context[TurnsPlan], sides: Mapping[str, Tested]) -> dict[str, Auditors]:
    """For each side that took turns. They share a cache, so that each answer is computed once."""
    engines = {side: auditors_for(RunContext(context.job, side), tested) for side, tested in sides.items()}
    first = next(iter(engines.values()))
    for each in engines.values():
        each.cache = first.cache and first.cache.shared_with(each.cache)
    if isinstance(first, Meaning):  # each side has roles of its own
        return engines
    shared = {each.names: each for each in engines.values()}
    return {side: shared[each.names] for side, each in engines.items()}


def judging(
    run: RunContext,
    engine: type[Engine],
    info: EngineInfo | PlatformInfo,
    is_installed: bool,
    auditors: Sequence[Auditor],
    data: VerifiedData,
    cache: AnswerCache | None = None,
) -> Auditors:
    """`info` is what the running engine says that it is. Unless `is_installed`, it is another build than ours."""
    if not (outline := run.plan.outline).dialect:
        return asking(run, auditors, data, cache)
    source, missing = next((each for each in auditors if each.source and _is_source(each, outline)), None), ""
    if not source:
        try:
            budget = audit_budget(run.plan.request, run.plan.settings)
            [source] = choose(installed_source_engine(outline), (), 0, budget)
        except PlatformError as error:
            missing = f"{error.message} {error.action}".strip()
        else:
            if cache and source.source:
                build = source.engine.installed_build(), adapter_digest(source.engine), run.plan.benchmark.tables
                cache.named[source.name] = source.engine, sha256_of_values(*build)
    underlying = info.underlying
    is_source, twin = is_source_engine(engine, underlying, outline), None
    if not (is_installed and engine.__module__.startswith("benchgate.")):
        same = [name for name in installed() if name in {underlying, *underlying_engines(engine)}]
        twin = source if is_source else find_auditor(same[0], outline) if same else None
    others = [each for each in auditors if not _is_source(each, outline)]
    roles = Roles(
        tested=engine,
        is_source=is_source,
        independent=[each.name for each in others],
        source=source and source.name,
        missing=missing,
        source_is_quick=bool(source and not source.source),
        installed=twin and twin.name,
        named=run.plan.auditor and run.plan.auditor.name,
        count_factor=count_factor(underlying or engine.underlying or engine.dialect, info.version or ""),
    )
    return asking(run, [each for each in (*others, source, twin) if each], data, cache, roles)


def asking(
    run: RunContext,
    auditors: Sequence[Auditor],
    data: VerifiedData,
    cache: AnswerCache | None = None,
    roles: Roles | None = None,
) -> Auditors:
    by_name = {each.name: each for each in auditors}

    def start(name: str) -> Worker:
        return start_auditor(run, by_name[name], data)

    platforms = {each.name: partial(_fill, run, each, data) for each in auditors if each.source}
    given = run.plan.benchmark, data, start, cache, platforms
    return Meaning(roles, lambda name: by_name[name].engine, *given) if roles else Auditors(tuple(by_name), *given)


def _is_source(auditor: Auditor, outline: Outline) -> bool:
    return is_source_engine(auditor.engine, None, outline)


def _fill(run: RunContext, auditor: Auditor, data: VerifiedData, worker: Worker) -> None:
    run.progress(f"loading {auditor.name}")
    in_place = auditor.reaches(data) and not (run.refreshes or _is_source(auditor, run.plan.outline))
    fill_platform(worker, run.plan.benchmark.tables, data, in_place=in_place)


def start_auditor(run: RunContext, auditor: Auditor, data: VerifiedData) -> Worker:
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
