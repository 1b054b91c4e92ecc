"""The search for the fewest rows that show a fault."""

import pyarrow as pa

from benchgate.contracts.tables import Column, Table
from benchgate.gates.shrinking import Shrinker
from benchgate.gates.shrinking.parts import Part


def numbers(**sizes):
    return {name: Part(Table(name, (Column("n", "int64"),)), pa.table({"n": range(n)})) for name, n in sizes.items()}


def held(subset):
    return {name: part.rows["n"].to_pylist() for name, part in subset.items()}


def test_rows_that_lie_far_apart_in_several_tables_are_found_in_few_trials():
    needed, trials = {"facts": [3, 2500, 4999], "kinds": [77], "unused": []}, []

    def shows_fault(subset):
        trials.append(subset)
        return all(set(needed[name]) <= set(rows) for name, rows in held(subset).items())

    assert (
        held(Shrinker(numbers(facts=5000, kinds=300, unused=50), shows_fault, lambda *_: None, 1e18).shrink()) == needed
    )
    assert len(trials) < 120


def test_every_large_table_is_cut_down_before_any_is_finished():
    def shows_fault(subset):
        if (fails := all(0 in rows for rows in held(subset).values())) and subset["facts"].rows.num_rows < 100:
            shrinker.deadline = 0
        return fails

    shrinker = Shrinker(numbers(facts=20_000, days=10_000), shows_fault, lambda *_: None, 1e18)
    assert shrinker.shrink()["days"].rows.num_rows < 2000


def test_a_fault_that_needs_many_rows_keeps_just_enough():
    shrinker = Shrinker(numbers(t=1000), lambda subset: subset["t"].rows.num_rows > 64, lambda *_: None, 1e18)
    assert (shrinker.shrink()["t"].rows.num_rows, shrinker.out_of_time) == (65, False)


def test_it_stops_at_the_deadline_with_data_that_still_fails():
    def shows_fault(subset):
        if (fails := 0 in held(subset)["t"]) and subset["t"].rows.num_rows < 300:
            shrinker.deadline = 0
        return fails

    shrinker = Shrinker(numbers(t=1000), shows_fault, lambda *_: None, 1e18)
    assert (held(shrinker.shrink())["t"], shrinker.out_of_time) == (list(range(250)), True)
