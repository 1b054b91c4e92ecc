"""How often the rounds of `regress` and `compare --platforms` give the right verdict, on two DuckDB databases.

    python benchmarks/trials/regression_trials.py [--only CASE ...] [--trials N] [--scale 0.1] [--minutes M]

A trial is the product's own rounds, sequential test and default budget, with new processes for each round. The gates
and the audit, which would only repeat themselves, are left out, as are a comparison's stored runs, which cannot show
5%. Each trial runs its own rounds, on an engine that busy-waits for the planted share. All cases take over an hour.

--minutes records one series of real rounds of DuckDB against itself for that long, and another for `loaded`. Each case
then replays it from its start, with the planted share multiplied in. A trial begins where the one before ended, so no
two trials of a case share a round, and pays from its budget what each round took. A case ends with the series.
"""

import argparse
import multiprocessing
import os
import random
import shutil
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from math import log
from pathlib import Path
from statistics import fmean, stdev
from typing import NamedTuple

from benchgate.contracts.contests import ComparisonRequest, RegressionRequest
from benchgate.gates.data import Dataset
from benchgate.machine.hardware import cores
from benchgate.platforms.engine import Setup
from benchgate.platforms.worker import Worker
from benchgate.reference.outline import find_outline
from benchgate.results.comparison.settling import ClosePairs
from benchgate.results.regression.decision import SIDES, Findings
from benchgate.results.rounds.parameters import RoundDrawer
from benchgate.results.rounds.record import MOST_ROUNDS, NextRound
from benchgate.runtime.execution.rounds import take_turns, until_settled
from benchgate.runtime.jobs.machine_lock import machine_lock

TPCH = find_outline("tpch").load()
EVERY_QUERY = NextRound(list(SIDES), list(TPCH.outline.queries))
REGRESS = RegressionRequest(baseline="duckdb", candidate="duckdb")


class Case(NamedTuple):
    target: str
    trials: int = 20
    tolerance: float | None = None  # None for a comparison
    share: float = 0
    one_query: bool = False


CASES = {
    "same": Case("slower at most 1 in 60, inconclusive at most 10%", 60, REGRESS.tolerance),
    "suite": Case("slower 9 in 10", tolerance=0.05, share=0.05),
    "query": Case("slower, with the query named, 9 in 10", tolerance=0.05, share=0.15, one_query=True),
    "rank": Case("slower 9 in 10", share=0.05),
    "tie": Case("slower or faster at most 1 in 20"),
    "loaded": Case("inconclusive at most 10%", tolerance=REGRESS.tolerance),
}


def start(scratch, side, settings):
    return Worker("planted:Slowed", Setup(scratch / side, settings), scratch / "log", 600)


class LiveRounds:
    def __init__(self, scratch, scale, share=0, only=""):
        self.scratch, self.settings = scratch, ({}, {"share": str(share), "only": only})
        self.drawer = RoundDrawer(TPCH, scale, random.randrange(1, 10**9))
        self.count, self.seconds = 0, 0
        self.series = []  # each round's turns, its seconds of querying, and its other seconds

    def run(self, wanted):
        begun = time.monotonic()
        with ExitStack() as stack, ThreadPoolExecutor(2) as pool:
            engines = list(map(stack.enter_context, pool.map(start, [self.scratch] * 2, SIDES, self.settings)))
            started = time.monotonic()
            timed = take_turns(dict(zip(SIDES, engines, strict=True)), self.drawer.draw(wanted.queries))
            turns, querying = [turn for turn, _ in timed], time.monotonic() - started
        self.series.append((turns, querying, time.monotonic() - begun - querying))
        self.count, self.seconds = self.count + 1, self.seconds + time.monotonic() - begun
        return turns


class ReplayedRounds:
    def __init__(self, left, share, only):
        self.left, self.share, self.only = left, share, only
        self.count, self.seconds = 0, 0

    def run(self, wanted):
        whole, querying, restarting = next(self.left)
        turns = [turn for turn in whole if turn.query in wanted.queries]
        self.count += 1
        self.seconds += restarting + querying * timed_seconds(turns) / timed_seconds(whole)
        return list(map(self._slowed, turns))

    def _slowed(self, turn):
        factor = 1 + self.share * (self.only in ("", turn.query))
        seconds = {**turn.seconds, "candidate": factor * turn.seconds["candidate"]}
        return turn.model_copy(update={"round": self.count, "seconds": seconds})


def timed_seconds(turns):
    return sum(sum(turn.seconds.values()) for turn in turns)


def settle(question, rounds, budget):
    count, seconds = rounds.count + MOST_ROUNDS, rounds.seconds + budget
    until_settled(
        question,
        rounds.run,
        lambda: "time" if rounds.seconds >= seconds else "rounds" if rounds.count >= count else None,
    )


def trial(case, rounds, only):
    """The verdict, and the ratio."""
    if case.tolerance is None:
        pairs = ClosePairs([("candidate", "baseline")], EVERY_QUERY.queries)
        settle(pairs, rounds, ComparisonRequest(platforms=["duckdb", "polars"]).budget)
        [found] = pairs.findings()
        return found.verdict, found.ratio.ratio
    findings = Findings(case.tolerance, REGRESS.rounds)
    for _ in range(REGRESS.rounds):
        findings.add_round(rounds.run(EVERY_QUERY))
    settle(findings, rounds, REGRESS.budget_after(rounds.seconds))
    decision = findings.decision()
    found = next((each for each in decision.queries if each.query == only), None)
    return (found.verdict or "no change", found.ratio) if found else (decision.verdict, decision.suite.ratio)


def trials(name, count, scratch, scale, series):
    case, verdicts, costs, left = CASES[name], Counter(), [], iter(series or ())
    for number in range(count):
        only = EVERY_QUERY.queries[number % len(EVERY_QUERY.queries)] if case.one_query else ""
        rounds = ReplayedRounds(left, case.share, only) if series else LiveRounds(scratch, scale, case.share, only)
        try:
            verdict, ratio = trial(case, rounds, only)
        except StopIteration:
            break
        verdicts[verdict] += 1
        costs.append((rounds.count, rounds.seconds))
        print(f"  {name} {only} {verdict}: {ratio:.3f}, {rounds.count} rounds, {rounds.seconds:.0f} s", flush=True)
    if not costs:
        raise SystemExit(f"The series is too short for one trial of {name}. Give more --minutes.")
    rounds, seconds = map(fmean, zip(*costs, strict=True))
    print(f"{name}: {dict(verdicts)} in {len(costs)} trials; {rounds:.0f} rounds and {seconds:.0f} s on average")
    print(f"{name}: the target is {case.target}", flush=True)


def record(scratch, scale, minutes):
    rounds, logs = LiveRounds(scratch, scale), []
    while rounds.seconds < 60 * minutes or rounds.count <= REGRESS.rounds:
        logs.append(fmean(log(t.seconds["candidate"] / t.seconds["baseline"]) for t in rounds.run(EVERY_QUERY)))
        if rounds.count % 20 == 0:
            print(f"  {rounds.count} rounds in {rounds.seconds:.0f} s", flush=True)
    print(f"series: {rounds.count} rounds; a round's log ratio has mean {fmean(logs):.3f}, deviation {stdev(logs):.3f}")
    return rounds.series


def fluctuate(seed):
    """Keep a core busy for up to 3 s, then rest for up to 3 s."""
    luck = random.Random(seed)
    while True:
        until = time.monotonic() + luck.uniform(0.05, 3)
        while time.monotonic() < until:
            pass
        time.sleep(luck.uniform(0.05, 3))


@contextmanager
def other_load():
    with multiprocessing.get_context("spawn").Pool(cores()) as others:
        others.map_async(fluctuate, range(cores()), chunksize=1)
        yield


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--only", nargs="+", choices=CASES, default=list(CASES))
    parser.add_argument("--scale", type=float, default=0.1)
    parser.add_argument("--trials", type=int, help="Default: 60 for same, and 20 for the others.")
    parser.add_argument("--minutes", type=float)
    options = parser.parse_args()
    os.environ["PYTHONPATH"] = str(Path(__file__).parent.absolute())
    with machine_lock("benchmarks/trials/regression_trials.py", print) as scratch:
        dataset = Dataset(TPCH, options.scale)
        data = dataset.verify(dataset.generate())
        with start(scratch, "baseline", {}) as engine:
            for table in TPCH.tables:
                engine.load(table, data.tables[table.name].files)
        shutil.copytree(scratch / "baseline", scratch / "candidate")
        os.sync()
        for loaded in (False, True):
            if names := [name for name in options.only if (name == "loaded") == loaded]:
                with other_load() if loaded else ExitStack():
                    series = options.minutes and record(scratch, options.scale, options.minutes)
                    for name in names:
                        trials(name, options.trials or CASES[name].trials, scratch, options.scale, series)


if __name__ == "__main__":
    main()
