"""Time the answer checker on large answers, against sorting them once: python benchmarks/answer_checker.py [ROWS]"""

import sys
import time

import numpy as np
import polars as pl

from benchgate.contracts.answers import FLOAT, AnswerRules
from benchgate.gates.answers import compare


def processor_seconds(work, *arguments):
    start = time.process_time()
    outcome = work(*arguments)
    return time.process_time() - start, outcome


def main(rows=1_000_000):
    random = np.random.default_rng(1)
    numbers = pl.DataFrame({"group": random.integers(0, 1000, rows), "total": random.lognormal(0, 5, rows)})
    expected = numbers.with_columns(name=pl.format("name {}", pl.int_range(rows) % 50_000)).sort("group")
    shuffled = expected.sample(fraction=1, shuffle=True, seed=1).with_columns(pl.col("total") * (1 + 1e-13))
    cases = {
        "the same order": (expected, (1,)),
        "ties in another order": (shuffled.sort("group"), (1,)),
        "no order": (shuffled, ()),
        "every row wrong": (shuffled.with_columns(pl.col("name") + "!"), ()),
    }
    sorting, _ = processor_seconds(shuffled.sort, shuffled.columns)
    print(f"{rows:,} rows\n{'answer':<24} {'CPU s':>6} {'sorts':>6}  passes")
    for name, (found, order) in cases.items():
        seconds, mismatch = processor_seconds(
            compare, found.to_arrow(), expected.to_arrow(), AnswerRules(order, {2: FLOAT})
        )
        print(f"{name:<24} {seconds:>6.1f} {seconds / sorting:>6.1f}  {mismatch is None}")


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
