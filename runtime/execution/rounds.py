"""The rounds of a regression check or a comparison. Engines take turns, so the machine's drift falls on all alike."""

import random
from collections.abc import Callable, Iterator, Mapping
from concurrent.futures import ThreadPoolExecutor
from itertools import groupby
from time import monotonic
from typing import Any, Self

from ...contracts.workload import Query, Stream
from ...gates.audit import TimedTest
from ...gates.load.in_place import check_unchanged
from ...platforms.worker import Worker
from ...platforms.worker.clock import Execution
from ...results.rounds.parameters import Round, RoundDrawer
from ...results.rounds.record import MOST_ANSWER_BYTES, MOST_ROUNDS, Ending, NextRound, Question, Turn
from ..context import Context, TurnsPlan
from ..database import Database
from ..evidence import Loaded, Screened, ScreenedChecked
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
        loads = {side: self.loads[side] for side in wanted.engines}
        with ThreadPoolExecutor(len(loads)) as pool:
            list(pool.map(Database.restart, [each.database for each in loads.values() if can_restart(each)]))
        engines, drawn = {side: each.database.worker for side, each in loads.items()}, self.drawer.draw(wanted.queries)
        with self.other_load.watching(True):
            timed = list(take_turns(engines, drawn, self.as_timed))
        for turn, executions in timed:
            self.turns.append(turn)
            self.tests += (TimedTest("interleaved", turn.round, [executions[side]], side=side) for side in engines)
            self.answer_bytes += sum(answer.nbytes for done in executions.values() for answer in done.answers)
        return [turn for turn, _ in timed]

    def as_timed(self, side: str, query: Query) -> Query:
        """All sides get one draw of the parameters, and each its own variant's text."""
        return self.context.job.plan.of_side(side).benchmark.as_timed(query)

    def finish(self, first: ScreenedChecked) -> dict[str, Any]:
        """Closes the engines. Returns the fields of `FurtherTimings` that tell of the rounds."""
        for loaded in self.loads.values():
            loaded.database.close()
        return {
            "pairs": len(self.turns) - len(first.screened.turns),
            "restarted": first.screened.restarted,
            "turns": self.turns,
            "other_load": self.other_load.worst_share,
            "tests": self.tests,
            "to_audit": first.to_audit,
            "seed": first.screened.seed,
            "sides": self.loads,
        }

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


def can_restart(loaded: Loaded) -> bool:
    """One process can be a few percent slower than the next for as long as it lives, so each round gets a new one."""
    return loaded.database.can_reopen or (not loaded.database.worker.url and loaded.seconds <= RELOAD_UP_TO_SECONDS)


def take_turns(
    engines: Mapping[str, Worker], drawn: Round, form: Callable[[str, Query], Query] = lambda _, same: same
) -> Iterator[tuple[Turn, dict[str, Execution]]]:
    """One round, after warming every engine with other parameters."""
    coin, names = random.Random(drawn.seed), list(engines)
    for name in coin.sample(names, len(names)):
        engines[name].run([[Stream(0, tuple(form(name, query) for query in drawn.warm_up))]])
    for query in drawn.timed:
        order = coin.sample(names, len(names))
        done = {name: engines[name].run([[Stream(0, (form(name, query),))]])[0] for name in order}
        seconds = {name: done[name].seconds for name in names}
        turn = Turn(round=drawn.number, query=query.id, parameters=list(query.parameters), order=order, seconds=seconds)
        yield turn, done


def until_settled(
    question: Question, run_round: Callable[[NextRound], list[Turn]], limit_reached: Callable[[], Ending | None]
) -> Ending:
    """A round that has begun is finished, so a time budget can be overrun by one round."""
    while wanted := question.next_round():
        if limit := limit_reached():
            return limit
        question.add_round(run_round(wanted))
    return "settled"
