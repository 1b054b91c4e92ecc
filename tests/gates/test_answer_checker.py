"""The checker allows what SQL and the specification leave open, and nothing else."""

from decimal import Decimal

import pyarrow as pa
import pytest
from hypothesis import given
from hypothesis import strategies as st

from benchgate.contracts.answers import AnswerRules
from benchgate.gates.answers import compare, is_empty
from benchgate.reference.tpch.rules import AVERAGE, RATIO, SUM


def answer(*rows):
    return pa.table({f"c{number}": column for number, column in enumerate(zip(*rows, strict=True))})


BY_REVENUE = AnswerRules(order=(2,), inexact={2: SUM}, limit=3)
WITHOUT_LIMIT = answer(("a", 900), ("b", 500), ("c", 500), ("d", 500), ("e", 100))


@pytest.mark.parametrize("names", ["abc", "acb", "adb", "acd"])
def test_tied_rows_may_come_in_any_order_and_be_cut_anywhere(names):
    assert compare(answer(*zip(names, (900, 500, 500), strict=True)), WITHOUT_LIMIT, BY_REVENUE) is None


@pytest.mark.parametrize(
    "rows",
    [
        [("b", 500), ("a", 900), ("c", 500)],
        [("a", 900), ("b", 500), ("e", 100)],
        [("a", 900), ("b", 500), ("b", 500)],
        [("a", 900), ("b", 500), ("e", 500)],
        [("a", 900), ("b", 500)],
        [("a", 900), ("b", 500), ("c", 500), ("d", 500)],
    ],
    ids=["wrong sort", "skips the tie", "repeats a row", "not in the tie", "too few", "too many"],
)
def test_a_tie_excuses_nothing_else(rows):
    assert compare(answer(*rows), WITHOUT_LIMIT, BY_REVENUE)


@pytest.mark.parametrize(
    ("kind", "expected", "passes", "fails"),
    [
        (SUM, "5000.00", "5100.00", "5100.01"),
        (AVERAGE, "100.00", "101.00", "101.01"),
        (RATIO, "0.0344", "0.0251", "0.0351"),
        (RATIO, "348406.05", "348506.00", "348507.00"),
        (None, "37734107.00", "37734107", "37734107.01"),
    ],
)
def test_qualification_has_the_tolerances_of_the_specification(kind, expected, passes, fails):
    rules, reference = AnswerRules(inexact={1: kind} if kind else {}), answer([Decimal(expected)])
    assert compare(answer([Decimal(passes)]), reference, rules, qualifying=True) is None
    assert compare(answer([Decimal(fails)]), reference, rules, qualifying=True).found == str(Decimal(fails).normalize())


def test_the_audit_notices_one_cent():
    assert compare(answer([Decimal("5000.01")]), answer([Decimal("5000.00")]), AnswerRules(inexact={1: SUM}))


@pytest.mark.parametrize("found", [0.0, float("nan"), float("inf"), ""])
def test_nothing_but_null_equals_null(found):
    assert compare(answer([found]), pa.table({"c": pa.array([None], pa.float64())}), AnswerRules(inexact={1: SUM}))


def test_types_and_outer_blanks_do_not_count_but_case_does():
    assert compare(answer((" a ", 2.0)), answer(("a", Decimal("2.00"))), AnswerRules()) is None
    assert compare(answer(("A", 2)), answer(("a", 2)), AnswerRules()).found == "'A'"


def test_a_lone_row_of_nulls_is_as_empty_as_no_row():
    assert is_empty(answer([None]))
    assert not is_empty(answer([0]))


@given(st.lists(st.integers(0, 3), min_size=1, max_size=12), st.integers(1, 12), st.randoms())
def test_every_valid_order_passes_and_any_changed_cell_fails(keys, limit, random):
    rows, rules = [(key, name) for name, key in enumerate(sorted(keys))], AnswerRules(order=(1,), limit=limit)
    found = sorted(random.sample(rows, len(rows)), key=lambda row: row[0])[:limit]
    assert compare(answer(*found), answer(*rows), rules) is None
    row = random.randrange(len(found))
    found[row] = random.choice([(found[row][0] + 1, found[row][1]), (found[row][0], 99)])
    assert compare(answer(*found), answer(*rows), rules)


@given(
    st.lists(st.tuples(st.integers(0, 2), st.integers(-(10**9), 10**9)), min_size=1, max_size=10),
    st.sampled_from([(SUM, False, "0.004", "0.02"), (SUM, True, "99.99", "100.01"), (AVERAGE, False, "1e-6", "0.02")]),
    st.sampled_from([-1, 1]),
    st.randoms(),
)
def test_a_change_passes_within_the_tolerance_and_fails_beyond_it_whatever_the_order(cents, tolerance, sign, random):
    (kind, qualifying, within, beyond), row = tolerance, random.randrange(len(cents))
    rows = [(key, name, Decimal(amount).scaleb(-2)) for name, (key, amount) in enumerate(sorted(cents))]
    reordered = sorted(random.sample(rows, len(rows)), key=lambda each: each[0])

    def mismatch(change):
        found = [(*each[:2], each[2] + sign * Decimal(change) * (at == row)) for at, each in enumerate(reordered)]
        return compare(answer(*found), answer(*rows), AnswerRules((1,), {3: kind}), qualifying=qualifying)

    assert mismatch(within) is None
    assert mismatch(beyond).row == row + 1
