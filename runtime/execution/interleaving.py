"""Engines take turns, query by query, so that the machine's drift falls on all alike."""

import random
from collections.abc import Callable, Iterator, Mapping

from ...contracts.workload import Stream
from ...platforms.worker import Worker
from ...platforms.worker.clock import Execution
from ...results.rounds.parameters import Round
from ...results.rounds.record import Ending, NextRound, Question, Turn


def take_turns(engines: Mapping[str, Worker], drawn: Round) -> Iterator[tuple[Turn, dict[str, Execution]]]:
    """One round, after warming every engine with other parameters."""
    coin, names = random.Random(drawn.seed), list(engines)
    for name in coin.sample(names, len(names)):
        engines[name].run([[Stream(0, tuple(drawn.warm_up))]])
    for query in drawn.timed:
        order = coin.sample(names, len(names))
        done = {name: engines[name].run([[Stream(0, (query,))]])[0] for name in order}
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
