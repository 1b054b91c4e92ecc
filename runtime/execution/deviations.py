"""Where a run, or one side of a regression check, departs from its benchmark's specification or its user's SQL."""

from ...platforms.engine import IN_MEMORY
from ...reference.benchmark import RunSpec
from ..evidence import Loaded
from ..plans.benchmark import Plan


def deviations_of(plan: Plan, protocol: RunSpec, loaded: Loaded, *, refreshes: bool) -> list[str]:
    engine = plan.engine
    in_place = loaded.data.in_place
    deviations = [*plan.benchmark.deviations(protocol)]
    deviations += [each for each in engine.deviations if not (in_place and each == IN_MEMORY)]
    if not (plan.outline.dialect and engine.reads_as_written(plan.outline.dialect)):
        deviations += [f"Dialect: {rule}" for rule in engine.dialect_rules]
    deviations += plan.benchmark.deviations_on(engine, plan.queries)
    deviations += [f"Left out of the design: {what}." for what in loaded.platform.design_left_out]
    if in_place:
        timed = "that of opening them, and of writing the sorted copies" if in_place.built else "that of opening them"
        deviations.append(f"The tables are written off the clock, so the load's time is only {timed}.")
        deviations += [
            f"Table {table} was read from benchgate's copy, whose layout is not that of the user's files: {reason}."
            for table, reason in in_place.storage.converted.items()
        ]
    else:
        deviations.append(
            f"The load reads Parquet files{', and so does each refresh' if refreshes else ''}. They are made off the "
            "clock, so no time includes parsing text."
        )
    if plan.outline.refreshes and plan.storage.read_only:
        deviations.append(
            f"No refresh was run, as {engine.title} cannot change {plan.request.storage} tables in place. So the "
            "run has none of the specification's metrics."
        )
    if loaded.platform.data and loaded.platform.data.downloaded:
        deviations.append(f"{engine.title} cannot read S3, so the data was downloaded for its load, off the clock.")
    if plan.benchmark.may_repeat:
        deviations.append("Where a draw would repeat a query's parameters, unused ones take their place.")
    if plan.request.seed:
        deviations.append(
            "The seed was set before the run, by its request or by the first run of its comparison, so every query's "
            "parameters could be known beforehand."
        )
    if refreshes and not engine.atomic_refresh:
        deviations.append("A refresh is not atomic across tables: the engine has no multi-table transactions.")
    if loaded.reused:
        deviations.append("The test database is a verified copy of one that was loaded by an earlier run.")
    return deviations
