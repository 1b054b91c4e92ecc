"""The rounds of a regression check or a comparison. Each gets new engine processes, where that is quick."""

import shutil
from collections.abc import Mapping
from concurrent.futures import ThreadPoolExecutor
from itertools import groupby
from time import monotonic
from typing import Self

from ...gates.audit import TimedTest
from ...gates.load import check_tables, load_tables
from ...gates.load.in_place import check_unchanged
from ...results.rounds.parameters import RoundDrawer
from ...results.rounds.record import MOST_ANSWER_BYTES, MOST_ROUNDS, Ending, NextRound, Question, Turn
from ..context import Context, RunContext, TurnsPlan
from ..evidence import Loaded, Screened
from .interleaving import take_turns, until_settled
from .other_load import OtherLoad

RELOAD_UP_TO_SECONDS = 3  # an engine that cannot reopen its database is restarted only if it loads this quickly


class RoundRunner:
    """Runs rounds on qualified engines, and keeps their timings and answers."""

    def __init__(self, context: Context[TurnsPlan], loads: Mapping[str, Loaded], seed: int) -> None:
        plan = context.job.plan.of_side(next(iter(loads)))  # a user's workload records the values that it draws
        self.context, self.loads = context, dict(loads)
        self.drawer = RoundDrawer(plan.benchmark, plan.scale, seed)
        self.turns: list[Turn] = []
        self.tests: list[TimedTest] = []
        self.other_load, self.answer_bytes = OtherLoad(), 0

    @classmethod
    def after(cls, context: Context[TurnsPlan], first: Screened) -> Self:
        runner = cls(context, first.loads, first.seed)
        runner.turns, runner.tests = list(first.turns), list(first.tests)
        for _, turns in groupby(first.turns, lambda turn: turn.round):
            runner.drawer.draw([turn.query for turn in turns])
        return runner

    def run(self, wanted: NextRound) -> list[Turn]:
        runs = [RunContext(self.context.job, side) for side in wanted.engines]
        with ThreadPoolExecutor(len(runs)) as pool:
            restarted = pool.map(_restarted, runs, [self.loads[side] for side in wanted.engines])
            self.loads.update(zip(wanted.engines, restarted, strict=True))
        engines, drawn = {side: self.loads[side].engine for side in wanted.engines}, self.drawer.draw(wanted.queries)
        with self.other_load.watching(True):
            timed = list(take_turns(engines, drawn))
        for turn, executions in timed:
            self.turns.append(turn)
            self.tests += (TimedTest("interleaved", turn.round, [executions[side]], side=side) for side in engines)
            self.answer_bytes += sum(answer.nbytes for done in executions.values() for answer in done.answers)
        return [turn for turn, _ in timed]

    def settle(self, question: Question, budget_seconds: float) -> Ending:
        """Add rounds until the question is settled or a limit is reached."""
        start, first = monotonic(), self.drawer.drawn

        def limit_reached() -> Ending | None:
            if monotonic() - start >= budget_seconds:
                return "time"
            if self.drawer.drawn - first >= MOST_ROUNDS:
                return "rounds"
            return "answers" if self.answer_bytes >= MOST_ANSWER_BYTES else None

        def run_round(wanted: NextRound) -> list[Turn]:
            spent = monotonic() - start
            detail = f"round {self.drawer.drawn + 1}, at most {budget_seconds - spent:.0f} s more"
            self.context.progress(detail, min(1, spent / budget_seconds))
            return self.run(wanted)

        ended = until_settled(question, run_round, limit_reached)
        for loaded in self.loads.values():
            check_unchanged(loaded.data)
        return ended


def can_restart(run: RunContext, loaded: Loaded) -> bool:
    return not loaded.engine.url and (run.plan.engine.reusable or loaded.seconds <= RELOAD_UP_TO_SECONDS)


def _restarted(run: RunContext, loaded: Loaded) -> Loaded:
    """One process can be a few percent slower than the next for as long as it lives."""
    if not can_restart(run, loaded):
        return loaded
    loaded.engine.close()
    if not run.plan.engine.reusable:
        shutil.rmtree(run.folder(), ignore_errors=True)
    engine = run.start_engine(loaded.engine.python, None)
    if not run.plan.engine.reusable:
        load_tables(engine, run.plan.benchmark.tables, loaded.data, run.progress)
        check_tables(engine, run.plan.benchmark.tables, loaded.data, run.progress)
    return loaded.model_copy(update={"engine": engine})
