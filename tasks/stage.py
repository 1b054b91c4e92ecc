"""Turn a function of a context and earlier evidence into a stage."""

import inspect
from collections.abc import Callable
from functools import wraps
from time import perf_counter
from typing import Any, Concatenate, ParamSpec, TypeVar

from prefect import Task
from prefect.cache_policies import NO_CACHE

from ..contracts.evidence import VerifiedData
from ..contracts.sample import Record
from ..contracts.storage import Snapshot
from ..gates.data.objects import unchanged
from ..gates.second_engine import WrongAnswer
from ..results.stored import Stage
from ..runtime.context import Context, RunContext
from ..runtime.evidence import Loaded
from ..runtime.execution.wrong_answers import keep_sql_and_plans
from ..runtime.jobs.evidence_log import EvidenceLog

# Spelt out so that no Prefect setting can replay or repeat a gate.
ONCE: dict[str, Any] = {"cache_policy": NO_CACHE, "persist_result": False, "retries": 0}

Own = TypeVar("Own", bound=Context[Any])
Earlier = ParamSpec("Earlier")
Evidence = TypeVar("Evidence", bound=Record)
Body = Callable[Concatenate[Own, Earlier], Evidence]


def _objects_in_use(log: EvidenceLog) -> list[Snapshot]:
    used = [*log.all(VerifiedData), *(loaded.data for loaded in log.all(Loaded))]
    return [snapshot for data in used for snapshot in data.snapshots]


def _record(start: float, evidence: Record | None) -> Stage:
    stored = evidence.model_dump(mode="json") if evidence else None
    return Stage(
        status="passed" if evidence else "failed", duration_ms=1000 * (perf_counter() - start), evidence=stored
    )


def stage(name: str) -> Callable[[Body[Own, Earlier, Evidence]], Task[Concatenate[Own, Earlier], Evidence]]:
    """The task takes only evidence that its own run's stages returned. Signed results hold `name`: never change it.

    What a resumed run may use again goes to the checkpoint after the stage, and then stands in for it.
    """

    def decorate(body: Body[Own, Earlier, Evidence]) -> Task[Concatenate[Own, Earlier], Evidence]:
        signature = inspect.signature(body)

        @wraps(body)
        def recorded(context: Own, /, *args: Earlier.args, **kwargs: Earlier.kwargs) -> Evidence:
            job, stages = context.job, context.job.evidence.stages[context.side]
            for parameter, value in list(signature.bind(context, *args, **kwargs).arguments.items())[1:]:
                if not isinstance(value, required := signature.parameters[parameter].annotation):
                    raise TypeError(f"{name} requires {required}, not {type(value).__name__}")
                if isinstance(value, Record):
                    job.evidence.require(value, context.side)
            start = perf_counter() - job.launch.head_start.seconds_before(name)
            # Failed until it has passed: that is also what a killed run leaves behind.
            stages[name] = Stage(status="failed", duration_ms=0, evidence=None)
            job.begin(name)
            try:
                context.progress()
                kind, checkpoint = signature.return_annotation, job.checkpoint
                with unchanged(_objects_in_use(job.evidence)):
                    kept = checkpoint and checkpoint.recall(name, kind, job.plan.queries, job.evidence)
                    evidence, earlier = kept or (body(context, *args, **kwargs), None)
                job.evidence.add(evidence, context.side)
                stages[name] = earlier or _record(start, evidence)
                if checkpoint and not kept:
                    checkpoint.keep(name, evidence, job.plan.facts(job.evidence))
                return evidence
            except BaseException as error:
                stages[name] = _record(start, None)
                if isinstance(error, WrongAnswer):
                    keep_sql_and_plans(RunContext(job, error.details.get("side") or context.side), error)
                raise

        return Task(recorded, name=name.replace("_", " "), **ONCE)

    return decorate
