"""The real DuckDB with one fault injected, chosen by the setting `fault`."""

import os
import re
import signal
import threading
import time
from dataclasses import replace
from importlib.metadata import version
from pathlib import Path
from random import Random

from benchgate.platforms.duckdb import DuckDB, DuckDBSession
from benchgate.platforms.engine import Option
from benchgate.platforms.worker import clock

Q6_BOUNDS = "l_discount between .06 - 0.01 and .06 + 0.01"
REWRITES = {
    "float_bounds": (Q6_BOUNDS, "l_discount::double between .06::double - 0.01 and .06::double + 0.01"),
    "no_zero_group": ("left outer join", "join"),
    "wrong_sort": ("order by custdist desc, c_count desc", "order by custdist desc, c_count"),
    "counts_too_many": ("approx_count_distinct(visitor)", "1.4 * approx_count_distinct(visitor)"),
    "wrong_quantile": ("ms, 0.9", "ms, 0.85"),
    "sorts_by_the_first_column": (" order by ", " order by 1, "),
}

SKIPPED_SECONDS = []
READINGS = threading.local()


def pass_time(seconds):
    """Move the worker's clock on, so that tests of what it covers need not wait or depend on the machine's speed."""
    clock.perf_counter = lambda: time.perf_counter() + sum(SKIPPED_SECONDS)
    SKIPPED_SECONDS.append(seconds)
    return True


def a_tenth_later():
    """A clock for each thread, so that the watchdog's readings do not move a stream's."""
    READINGS.last = (getattr(READINGS, "last", None) or time.perf_counter()) + 0.1
    return READINGS.last


def with_last_value_raised(answer):
    first, *rest = answer.column(answer.num_columns - 1).to_pylist()
    return answer.set_column(answer.num_columns - 1, "raised", [[first + 1000, *rest]])


class FaultySession(DuckDBSession):
    def __init__(self, cursor, engine):
        super().__init__(cursor)
        self.engine, self.fault = engine, engine.fault

    def execute(self, sql):
        if self.fault == "other_tie_order" and " order by " in sql:
            sql = re.sub(r"( limit \d+)?$", r", 1 desc\1", sql, count=1)
        return super().execute(sql.replace(*REWRITES.get(self.fault, ("", ""))))

    def explain(self, query):
        # Not for a fresh form, whose planning the cache check times if noise has left it in doubt.
        if self.fault == "crashes_on_explain" and not re.search(r"\bc[0-9a-f]{16}\b", query.statements[0]):
            os.kill(os.getpid(), signal.SIGKILL)
        return super().explain(query)

    def prepare(self, query):
        if self.fault == "lazy" and query.id.startswith("Q"):
            query = replace(query, statements=(f"select * from ({query.statements[0]}) where pass_time(10)",))
        if self.fault == "slow_to_prepare":
            pass_time(100)
        run = super().prepare(query)
        return lambda: self.misbehave(query, run) if query.id.startswith("Q") else run()

    def misbehave(self, query, run):
        self.engine.answered += 1
        if self.fault == "slow_q6_since_2" and query.id == "Q6" and not version("duckdb").startswith("1."):
            pass_time(1)
        if self.fault == "zero_when_timed" and query.parameters != ("1994-01-01", ".06", "24"):
            return [self.execute("select 0")]
        if self.fault == "waits_when_timed" and query.parameters != ("1994-01-01", ".06", "24"):
            while Path(os.environ["BENCHGATE_HOME"], "hold").exists():
                time.sleep(0.1)
        if self.fault == "remembers":
            if query not in self.engine.remembered:
                pass_time(5)
                self.engine.remembered[query] = run()
            return self.engine.remembered[query]
        if self.fault == "ignores_parameters":
            return self.engine.remembered.setdefault(query.id, run())
        if self.fault == "empty_once" and self.engine.answered == 4:
            return [answer.slice(0, 0) for answer in run()]
        if self.fault == "fails_once" and self.engine.answered == 5:
            return [self.execute("select error('no memory left')")]
        if self.fault == "loses_a_group":
            return [answer.slice(1) for answer in run()]
        if self.fault == "wrong_sum":
            return [with_last_value_raised(answer) for answer in run()]
        if self.fault == "wrong_in_streams" and self is not self.engine.sessions[0]:
            return [with_last_value_raised(answer) for answer in run()]
        if str(self.fault).startswith("noisy"):
            pass_time(self.engine.noise(self.engine.answered))
        if str(self.fault).startswith("takes"):  # takes_SECONDS, or takes_SECONDS_wrong_in_turns
            pass_time(int(self.fault.split("_")[1]))
            if self.fault.endswith("in_turns") and self.engine.has_side and self.engine.answered > 1:
                return [with_last_value_raised(answer) for answer in run()]
        if self.fault == "dawdles":
            time.sleep(1)
        if self.fault == "hangs":
            time.sleep(600)
        if self.fault == "freezes":
            os.kill(os.getpid(), signal.SIGSTOP)
        if self.fault == "crashes":
            os.kill(os.getpid(), signal.SIGKILL)
        if self.fault == "paced":
            clock.perf_counter = a_tenth_later
        return run()

    def insert(self, change):
        altered = "select * replace (l_tax + 0.01 as l_tax) from new_lineitem"
        wrong = self.fault == "inserts_other_values" and change.table == "lineitem"
        super().insert(replace(change, select=altered) if wrong else change)

    def delete(self, change):
        if self.fault == "deletes_everything":
            self.execute(f"delete from {change.table}")
        elif self.fault != "deletes_nothing":
            super().delete(change)


class FaultyDuckDB(DuckDB):
    options = {"fault": Option(r"\w+", "the name of a fault")}
    reusable = False

    def __init__(self, setup):
        super().__init__(replace(setup, settings={}))
        self.fault = setup.settings.get("fault")
        self.answered = 0
        self.has_side = bool(re.fullmatch("[0-9a-f]{8}", setup.folder.parent.name))
        self.remembered = {}
        self.sessions = []
        if self.fault == "lazy":
            self.connection.create_function("pass_time", pass_time, ["integer"], "boolean", side_effects=True)

    def describe(self):
        return replace(DuckDB.describe(self), settings={"fault": str(self.fault)})

    def load(self, table, files):
        super().load(table, files)
        if self.fault == "pads_text" and table.name == "customer":
            text = next(column.name for column in table.columns if column.kind == "text")
            self.connection.execute(f"update customer set {text} = rpad({text}, 30, ' ')")
        if self.fault == "moves_values" and table.name == "nation":
            self.connection.execute("update nation set n_regionkey = 1 - n_regionkey where n_nationkey < 2")

    def session(self):
        self.sessions.append(FaultySession(self.connection.cursor(), self))
        return self.sessions[-1]

    def noise(self, answered):
        """For `noisy_SEED_SECONDS`: the machine's speed changes with every pass of three queries, and within it."""
        _, seed, seconds = self.fault.split("_")
        of_pass, of_query = Random(f"{seed} {(answered - 1) // 3}"), Random(f"{seed} query {answered}")
        return int(seconds) * of_pass.lognormvariate(0, 0.3) * of_query.lognormvariate(0, 0.1)
