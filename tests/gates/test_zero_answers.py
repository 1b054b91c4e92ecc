"""Rounding explains a difference in the last place, and never a zero in place of another number."""

from decimal import Decimal
from itertools import product

import pyarrow as pa
import pytest

from benchgate.contracts.answers import FLOAT, AnswerRules
from benchgate.gates.answers import compare
from benchgate.reference.tpch.rules import AVERAGE, SUM

TYPES = (pa.decimal128(38, 0), pa.decimal128(38, 2), pa.decimal128(38, 4), pa.decimal128(38, 8), pa.float64())


def answer(value, kind):
    return pa.table({"value": pa.array([Decimal(value)]).cast(kind)})


@pytest.mark.parametrize("inexact", [SUM, AVERAGE, FLOAT], ids=["sum", "average", "float"])
@pytest.mark.parametrize(("found", "expected"), [(0, 5000), (5000, 0), (0, -5000), (-5000, 5000), (5000, 7000)])
def test_a_number_that_is_far_off_is_wrong_in_every_type(inexact, found, expected):
    for ours, theirs, qualifying in product(TYPES, TYPES, (False, True)):
        rules = AnswerRules(inexact={1: inexact})
        assert compare(answer(found, ours), answer(expected, theirs), rules, qualifying=qualifying), (ours, theirs)
