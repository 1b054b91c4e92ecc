"""The sequential test and the questions that use it, on simulated timings."""

import random
from collections import Counter
from itertools import count
from math import exp, log
from types import SimpleNamespace

import numpy as np
import pytest

from benchgate.results.comparison.settling import ClosePairs
from benchgate.results.regression.decision import SIDES, SUITE_LEVEL, Findings
from benchgate.results.rounds import sequential
from benchgate.results.rounds.record import NextRound
from benchgate.runtime.execution.rounds import until_settled

QUERIES = ["Q1", "Q2", "Q3", "Q4"]


def machine(seed, slower=1.0, q3=1.0, loudness=1.0):
    """Runs rounds in which the candidate is `slower` times as slow, and Q3 `q3` times on top of that.

    The machine's speed drifts from query to query, and its noise from round to round. Each process is slower or faster
    as a whole and for each query. One execution in 25 stalls, and the second engine of a turn gains 4%.
    """
    luck, numbers, drift = random.Random(seed), count(1), [0.0]

    def run_round(wanted):
        number, noise, turns = next(numbers), loudness * luck.choice([0.03, 0.05, 0.1]), []
        process = {name: luck.gauss(0, 0.02 * loudness) for name in wanted.engines}
        for query in wanted.queries:
            order, seconds = luck.sample(wanted.engines, len(wanted.engines)), {}
            for place, name in enumerate(order):
                drift[0] += luck.gauss(0.001, 0.01)
                stall = luck.expovariate(2) if luck.random() < 0.04 else 0
                seconds[name] = exp(drift[0] + process[name] + luck.gauss(0, noise) + stall - 0.04 * place)
            seconds["candidate"] *= slower * (q3 if query == "Q3" else 1)
            turns.append(SimpleNamespace(round=number, query=query, parameters=[], order=order, seconds=seconds))
        return turns

    return run_round


def within(rounds):
    spent = count()
    return lambda: "time" if next(spent) >= rounds else None


def regress(seed, tolerance=0.1, rounds=80, **planted):
    findings, run_round = Findings(tolerance, 5), machine(seed, **planted)
    for _ in range(5):
        findings.add_round(run_round(NextRound(list(SIDES), QUERIES)))
    return until_settled(findings, run_round, within(rounds)), findings


def rank(seed, **planted):
    pairs = ClosePairs([("candidate", "baseline")], QUERIES)
    until_settled(pairs, machine(seed, **planted), within(80))
    return pairs.findings()[0].verdict


@pytest.fixture
def without_intervals(monkeypatch):
    """They take most of a trial's time, and no verdict depends on them."""
    monkeypatch.setattr("benchgate.results.regression.decision.interval", lambda logs: None)
    monkeypatch.setattr("benchgate.results.comparison.settling.interval", lambda logs, level: None)


def test_looking_after_every_round_keeps_the_error_rate_where_a_t_test_does_not():
    from scipy.special import stdtr

    luck, sizes = np.random.default_rng(1), np.arange(1, 61)
    series = 0.04 * luck.standard_t(3, (300, 60)) * np.linspace(0.5, 2, 60)
    ours = sum(any(sequential.p_above(logs[:n]) < 0.025 for n in sizes[5:]) for logs in series)
    means = series.cumsum(1)[:, 2:] / sizes[2:]
    errors = np.sqrt(((series**2).cumsum(1)[:, 2:] / sizes[2:] - means**2) / (sizes[2:] - 1))
    repeated = (stdtr(sizes[2:] - 1, -means / errors) < 0.025).any(1).sum()
    assert ours <= 0.025 * 300 < 0.08 * 300 < repeated


def test_an_engine_against_itself_raises_at_most_one_false_alarm_in_a_hundred_and_is_settled(without_intervals):
    verdicts = Counter(regress(seed, loudness=1 + seed % 3 / 2)[1].decision().verdict for seed in range(400))
    assert verdicts["slower"] <= 4
    assert verdicts["inconclusive"] <= 20


def test_planted_changes_are_found(without_intervals):
    def found(**planted):
        return [regress(seed, 0.05, **planted)[1].decision() for seed in range(20)]

    assert sum(each.verdict == "slower" for each in found(slower=1.05, loudness=0.5)) >= 18
    assert sum([q.query for q in each.confirmed("slower")] == ["Q3"] for each in found(q3=1.15)) >= 18
    assert sum(each.verdict == "faster" for each in found(slower=0.9)) >= 18


def test_a_spent_budget_leaves_the_question_open_and_suspects_alone_get_further_rounds():
    ended, findings = regress(1, rounds=0)
    assert (ended, findings.decision().verdict, len(findings.pairs)) == ("time", "inconclusive", 20)
    ended, findings = regress(1, tolerance=1, q3=2.5, loudness=0.2)
    timed = Counter(pair.query for pair in findings.pairs)
    assert (ended, timed["Q3"] > timed["Q1"], findings.decision().verdict) == ("settled", True, "slower")


def test_a_gap_of_five_percent_is_ranked_and_an_engine_against_itself_is_not(without_intervals):
    assert [rank(seed, slower=1.05, loudness=0.5) for seed in range(20)].count("slower") >= 18
    alike = Counter(rank(seed, loudness=0.5) for seed in range(60))
    assert alike["slower"] + alike["faster"] <= 3
    assert alike["tied"] >= 45


def test_one_stall_proves_nothing_and_an_interval_holds_what_neither_test_rules_out():
    assert sequential.p_above([50, 0.001, -0.001]) > 0.5
    needed = sequential.fewest_rounds(SUITE_LEVEL)
    assert sequential.p_above([9] * needed) < SUITE_LEVEL < sequential.p_above([9] * (needed - 1))
    logs = [log(1.1) + 0.01 * (-1) ** n * n for n in range(12)]
    low, high = sequential.interval(logs)
    assert low < log(1.1) < high
    assert sequential.p_above(logs, low) == pytest.approx(0.025) == sequential.p_below(logs, high)
    assert sequential.interval(logs[:5]) is None
