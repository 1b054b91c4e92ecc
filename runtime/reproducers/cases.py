"""Turn a failure into a case for a bug report: find the least data that shows it, confirm that, and write it."""

import re
from contextlib import closing
from functools import partial
from pathlib import Path
from time import monotonic

from ...contracts.answer_check import Attempt, Case
from ...contracts.workload import Query
from ...gates.shrinking import Shrinker
from ...gates.shrinking.parts import Subset, row_count
from ..context import Context, RunContext
from ..evidence import Loaded
from ..plans.answer_check import CheckPlan
from .case_files import script_file, write_script
from .script import Script
from .subsets import Source
from .trials import Shown, Trials

HANG_SECONDS = 3  # the limit while a hang's data shrinks. The case is then confirmed with the check's own limit
# In a user's query. The benchmarks' own queries take every column only of a subquery, or inside EXISTS.
EVERY_COLUMN = re.compile(r"(?:\bselect|\bdistinct|[,.])\s*\*|\bnatural\b", re.IGNORECASE)
NOT_AGAIN = "It did not recur in a new process, so it may depend on chance or on the queries before it."
NOT_SHRUNK = "The shrunk data could not be confirmed, so this is all of it."
OUT_OF_TIME = "The time for shrinking ran out: --shrink-seconds gives it more."


def write_case(
    context: Context[CheckPlan], loaded: Loaded, query: Query, failure: Attempt, folder: Path, seconds: float
) -> Case:
    plan, run = context.job.plan, RunContext(context.job)
    sql = " ".join([*query.statements, *query.for_engine(run.plan.engine).statements])
    source = Source(run.plan.benchmark.tables, loaded.data, sql, not (query.is_private and EVERY_COLUMN.search(sql)))
    with closing(Trials(run, loaded, query, failure)) as trials:
        subset, shown, note = _least(source, trials, plan.time_limit, seconds)
        statements = trials.as_sent(subset)
    file = script_file(folder, query.id)
    script = Script(run.plan, loaded.platform, query, statements, subset, shown or Shown(failure, None, None))
    write_script(file, script.text(file, confirmed=shown is not None, note=note))
    script.write_large_tables(file)
    rows = {name: part.rows.num_rows for name, part in subset.items()}
    return Case(query=query.id, file=str(file), rows=rows, confirmed=shown is not None, note=note)


def _least(source: Source, trials: Trials, limit: float, seconds: float) -> tuple[Subset, Shown | None, str]:
    """The data, what it shows in new processes, and a note if that is not the least data."""
    quick = min(limit, HANG_SECONDS) if trials.failure.status == "timeout" else limit

    def shows_fault(subset: Subset) -> bool:
        trials.run.progress(f"{trials.query.id} on {row_count(subset):,} rows")
        return trials.show(subset, quick) is not None

    # Most errors need no rows. A wrong answer starts from all of them, so that it stays the same fault.
    readers = (source.whole,) if trials.failure.status == "wrong" else (source.empty, source.whole)
    starts = (read(tables) for tables in source.starting_points() for read in readers)
    if not (start := next(filter(shows_fault, starts), None)):
        return source.empty(next(source.starting_points())), None, NOT_AGAIN
    shrinker = Shrinker(start, shows_fault, source.referenced, monotonic() + seconds)
    least, confirm = shrinker.shrink(), partial(trials.confirm, limit=limit)
    if shown := confirm(least):
        return least, shown, OUT_OF_TIME if shrinker.out_of_time else ""
    whole = source.whole([part.table for part in start.values()])
    if shown := confirm(whole):
        return whole, shown, NOT_SHRUNK
    return least, None, "A further engine agrees with this one, or the failure comes and goes."
