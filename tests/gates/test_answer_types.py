"""The checker on real data: any type that holds the right value passes, and no wrong value does."""

from datetime import UTC, date, datetime, time, timedelta, timezone
from decimal import Decimal
from math import inf, nan

import pyarrow as pa
import pytest
from hypothesis import given
from hypothesis import strategies as st

from benchgate.contracts.answers import FLOAT, AnswerRules
from benchgate.gates.answers import compare
from benchgate.reference.tpch.rules import AVERAGE, SUM

NOON = datetime(2024, 3, 1, 12, 0, 0, 250, UTC)
IN_TOKYO = NOON.astimezone(timezone(timedelta(hours=9)))


def column(*values):
    return pa.table({"c": values[0] if values and isinstance(values[0], pa.Array) else values})


def answer(*rows):
    return pa.table({f"c{number}": values for number, values in enumerate(zip(*rows, strict=True))})


@pytest.mark.parametrize(
    ("expected", "right", "wrong"),
    [
        (date(1995, 3, 15), datetime(1995, 3, 15), datetime(1995, 3, 15, 0, 0, 1)),
        (date(1995, 3, 15), "1995-03-15 00:00:00", "1995-03-16"),
        (date(1, 1, 1), "0001-01-01", "soon"),
        (NOON, IN_TOKYO, IN_TOKYO.replace(tzinfo=UTC)),
        (NOON, NOON.replace(tzinfo=None), NOON.replace(microsecond=0)),
        (NOON, "2024-03-01 21:00:00.00025+09", "2024-03-01 21:00:00.00025"),
        (NOON.replace(tzinfo=None), NOON, NOON.date()),
        (datetime(1970, 1, 2), pa.array([86_400], pa.uint32()), pa.array([86_401], pa.uint32())),
        ("1970-01-02 00:00:00", pa.array([86_400], pa.uint32()), pa.array([86_400], pa.int64())),
        (time(1, 2, 3), "01:02:03", "01:02:04"),
        (timedelta(days=1), pa.array([(0, 1, 0)], pa.month_day_nano_interval()), 1),
        (Decimal("12.50"), "12.5", "12.51"),
        (Decimal("0.30"), 0.1 + 0.2, 0.3000001),
        (Decimal("0.30"), "0.30000000000000004", "NaN"),
        (Decimal("1e-12"), Decimal("1.0e-12"), Decimal("2e-12")),
        (Decimal("7.5"), pa.array([Decimal("7.5")], pa.decimal256(60, 4)), 7),
        (2**53 + 1, str(2**53 + 1), float(2**53)),
        (Decimal(2**70), str(2**70), Decimal(2**70 + 1)),
        (1200, "1.2e+3", "1.3e+3"),
        (True, 1, 0),
        (False, "f", "TRUE"),
        (1e-300, 1.0000000000001e-300, 0.0),
        (1e-20, "1e-20", 2e-20),
        (1e300, 1.0000000000001e300, inf),
        (inf, "Infinity", 1e308),
        (nan, "NaN", pa.array([None], pa.float64())),
        (0.0, -0.0, nan),
        ("01234", "01234", 1234),
        ("東京", "東京".encode(), b"\xff"),
        ("a", pa.array(["a"]).dictionary_encode(), None),
        ([1, 2], [1, 2], [2, 1]),
    ],
    ids=str,
)
def test_a_value_passes_in_any_type_that_holds_it(expected, right, wrong):
    assert compare(column(right), column(expected), AnswerRules()) is None
    assert compare(column(wrong), column(expected), AnswerRules()).row == 1


@pytest.mark.parametrize("qualifying", [False, True])
@pytest.mark.parametrize("kind", [Decimal, float, str])
def test_an_average_may_be_rounded_or_cut_to_two_places_and_no_further(kind, qualifying):
    def mismatch(*values):
        rules = AnswerRules(inexact={1: AVERAGE})
        return compare(column(*map(kind, values)), column(0.049985, 25.526006), rules, qualifying=qualifying)

    assert mismatch("0.05", "25.53") is None
    assert mismatch("0.04", "25.52") is None
    assert mismatch("0.06", "25.53")
    assert mismatch("0.0", "25.5")
    assert qualifying or mismatch("0.05", "25.51")
    assert qualifying or mismatch("0.049985", "25.53")


def test_a_sum_of_floats_may_differ_by_rounding_error_even_where_its_terms_cancel():
    rules = AnswerRules(inexact={1: FLOAT})
    assert compare(column(0.1 + 0.2 - 0.3), column(0.1 + (0.2 - 0.3)), rules) is None
    assert compare(column(0.0), column(1e6 + 0.1 - 1e6 - 0.1), rules) is None
    assert all(compare(column(found), column(due), rules) for found, due in [(0.5, 0.25), (0.0, 1e-9), (0.01, 0.012)])


def test_a_quotient_of_decimals_passes_whichever_engine_keeps_fewer_places():
    rules, short, long = AnswerRules(inexact={1: FLOAT}), column(Decimal("0.666666")), column(2 / 3)
    assert compare(short, long, rules) is None
    assert compare(long, short, rules) is None
    assert compare(column(Decimal("0.666665")), long, rules)


def test_blanks_count_where_the_rules_say_so():
    assert compare(column("a "), column("a"), AnswerRules(blanks_count=True)).found == "'a '"


def test_float_noise_may_reorder_near_ties_whatever_the_later_keys_say():
    rules = AnswerRules((1, 2), {1: SUM})
    noisy, exact = answer((9.0, "z"), (5.000000001, "b"), (5.0, "a")), answer((9.0, "z"), (5.0, "a"), (5.0, "b"))
    assert compare(noisy, exact, rules) is None
    assert compare(exact, noisy, rules) is None
    assert compare(noisy.slice(0, 2), exact, AnswerRules((1, 2), {1: SUM}, limit=2)) is None
    assert compare(answer((9.0, "z"), (5.0, "b"), (5.0, "a")), exact, rules)


def test_a_long_run_of_near_ties_does_not_excuse_rows_from_its_far_end():
    rows, rules = [(n * 0.004, n) for n in range(100)], AnswerRules((1,), {1: SUM}, limit=2)
    assert compare(answer(rows[1], rows[0]), answer(*rows), rules) is None
    assert compare(answer(*rows[50:52]), answer(*rows), rules)


def test_rows_that_differ_only_in_noisy_columns_find_their_partners():
    found, expected = answer((1.0, 7.0), (1.0 + 1e-12, 3.0)), answer((1.0, 3.0), (1.0 + 1e-12, 7.0))
    assert compare(found, expected, AnswerRules(inexact={1: FLOAT, 2: FLOAT})) is None


def test_nulls_may_come_at_either_end_only_if_the_query_does_not_say():
    expected = answer((1, 1), (1, 2), (1, None), (2, 1), (2, None))
    first, mixed = expected.take([2, 0, 1, 4, 3]), expected.take([2, 0, 1, 3, 4])
    assert compare(first, expected, AnswerRules((1, 2), open_nulls=(2,))) is None
    assert compare(first.slice(0, 1), expected, AnswerRules((1, 2), limit=1, open_nulls=(2,))) is None
    assert compare(first, expected, AnswerRules((1, 2)))
    assert compare(mixed, expected, AnswerRules((1, 2), open_nulls=(2,)))
    # Rows beyond the limit may hold more NULLs, so only the unlimited answer can show that this is right.
    assert compare(first.slice(0, 3), expected.slice(0, 3), AnswerRules((1, 2), limit=3, open_nulls=(2,)))


def test_nan_may_sort_at_either_end_of_the_numbers():
    expected = column(nan, 2.0, 1.0, None)
    assert compare(column(2.0, 1.0, nan, None), expected, AnswerRules((1,))) is None
    assert compare(column(2.0, nan, 1.0, None), expected, AnswerRules((1,)))


@given(
    st.lists(st.tuples(st.integers(0, 3), st.integers(0, 2), st.sampled_from([0.1, 1e30, nan])), min_size=1),
    st.none() | st.integers(0, 6),
    st.integers(0, 6),
    st.sampled_from([(), (1,)]),
    st.randoms(),
)
def test_any_window_of_any_valid_order_passes_and_a_changed_row_fails(rows, limit, offset, order, random):
    rules, expected = AnswerRules(order, {3: FLOAT}, limit, offset=offset), answer(*sorted(rows))
    shuffled = [(key, name, value * (1 + 1e-13)) for key, name, value in random.sample(rows, len(rows))]
    shuffled.sort(key=lambda row: row[: len(order)])
    found = answer(*shuffled).slice(offset, limit)
    assert compare(found, expected, rules, unlimited=True) is None
    if found.num_rows:
        shuffled[offset] = (shuffled[offset][0], 99, 0.1)
        mismatch = compare(answer(*shuffled).slice(offset, limit), expected, rules, unlimited=True)
        assert (mismatch.row, mismatch.rows[0]["found"][1]) == (1, "99")


def test_the_mismatch_shows_the_rows_that_differ_or_are_missing_or_extra():
    expected = answer(("a", 1), ("b", 2), ("c", 3))
    wrong = compare(answer(("c", 4), ("a", 1), ("b", None)), expected, AnswerRules())
    assert wrong.description == "row 1, column 2 (c1) is 4 instead of 3, and 2 rows differ in all"
    assert wrong.rows[1] == {"row": 3, "found": ["'b'", "NULL"], "expected": ["'b'", "2"]}
    missing = compare(answer(("c", 3), ("a", 1)), expected, AnswerRules())
    assert missing.rows == [{"row": None, "found": None, "expected": ["'b'", "2"]}]
    extra = compare(expected, expected.slice(0, 0), AnswerRules())
    assert extra.rows[2] == {"row": 3, "found": ["'c'", "3"], "expected": None}
