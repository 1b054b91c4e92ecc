"""The gate on generated databases: the mutants that it catches, the equivalent rewrites that it passes, its time.

python benchmarks/rewrites/reach.py mutants|equivalent|time [--platform duckdb] [--only PATTERN] [--seed N]
"""

import argparse
import re
import time
import tomllib
from collections.abc import Iterator
from pathlib import Path
from tempfile import TemporaryDirectory

import psutil
import sqlglot
from mutants import mutants
from rewrite_pairs import EQUIVALENT, SCHEMA, compared, declared, engines_for

from benchgate.contracts.tables import Table
from benchgate.gates.equivalence.constraints import Schema, read_schema
from benchgate.reference.outline import find_outline
from benchgate.workloads.example import write_example
from benchgate.workloads.folder import read_folder

HERE = Path(__file__).parent
SAME_MEANING = tomllib.loads((HERE / "same_meaning.toml").read_text())
ABOVE = (
    "select count(*) from orders o where status = '{}' and amount > "
    "(select avg(amount) from orders i where i.customer_id = o.customer_id)",
    "select count(*) from orders o join (select customer_id, avg(amount) as mean from orders group by 1) m "
    "using (customer_id) where status = '{}' and amount > mean",
)


def create_table(table: Table) -> str:
    primary = f"primary key ({', '.join(table.key)})"
    keys = [f"foreign key ({', '.join(each.columns)}) references {each.references}" for each in table.foreign_keys]
    return f"create table {table.name} ({table.sql_columns}, {', '.join([primary, *keys])})"


def suites() -> Iterator[tuple[Schema, dict[str, str]]]:
    with TemporaryDirectory() as name:
        write_example(folder := Path(name) / "example")
        example = read_folder(folder).load()
        texts = {query: example.query(query, 1, None).statements[0] for query in example.outline.queries}
        yield read_schema(example.tables, "", "duckdb"), texts
    tpch = find_outline("tpch").load()
    texts = {query: tpch.query(query, 1, None).statements[0] for query in tpch.outline.queries}
    yield declared(";".join(map(create_table, tpch.tables))), texts


def on_mutants(platform: str, only: str, seed: int) -> None:
    caught, missed, same = [], [], 0
    for schema, texts in suites():
        with engines_for(platform, schema) as engines:
            for query, sql in texts.items():
                for change, mutant in mutants(sqlglot.parse_one(sql, "duckdb")):
                    if not re.search(only, f"{query}: {change}"):
                        continue
                    if change in SAME_MEANING.get(query, {}):
                        same += 1
                    elif (
                        outcome := compared(schema, engines, (sql, mutant.sql("duckdb")), seed=seed, explain=False)
                    ).counterexample:
                        assert outcome.databases > 1 or "fails" not in outcome.counterexample.trial.difference, change
                        caught.append(outcome.databases)
                    else:
                        missed.append(change)
                        print(f"missed: {query}: {change} ({outcome.not_empty} not empty)", flush=True)
    print(f"{len(caught)} of {len(caught) + len(missed)} caught ({len(caught) / (len(caught) + len(missed)):.1%}),")
    print(
        f"half of them within {sorted(caught)[len(caught) // 2]} databases. {same} more mean the same as the original."
    )


def on_equivalent(platform: str, only: str, seed: int) -> None:
    schema, outcomes = declared(SCHEMA), {}
    with engines_for(platform, schema) as engines:
        for name in (name for name in EQUIVALENT if re.search(only, name)):
            outcomes[name] = outcome = compared(schema, engines, EQUIVALENT[name], seed=seed)
            if found := outcome.counterexample:
                print(f"rejected: {name}: {found.trial.difference} on {found.rows}", flush=True)
    least = min(outcomes, key=lambda name: outcomes[name].not_empty)
    print(f"{sum(bool(each.counterexample) for each in outcomes.values())} of {len(outcomes)} rejected.")
    print(f"The fewest answers that were not empty: {outcomes[least].not_empty}, for '{least}'.")


def on_time(platform: str, _: str, seed: int) -> None:
    """The processor time includes the engine's processes, and their start."""
    schema = declared(SCHEMA)
    own, wall = time.process_time(), time.perf_counter()
    with engines_for(platform, schema) as engines:
        texts = ([text.format(status) for text in ABOVE] for status in ("new", "paid", "void"))
        outcome = compared(schema, engines, *texts, seed=seed)
        others = sum(sum(child.cpu_times()[:2]) for child in psutil.Process().children(recursive=True))
    own, wall = time.process_time() - own, time.perf_counter() - wall
    print(f"{outcome}: {own + others:.1f} s of processor time ({others:.1f} s in the engine), {wall:.1f} s in all.")


if __name__ == "__main__":
    parts = {"mutants": on_mutants, "equivalent": on_equivalent, "time": on_time}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("part", choices=parts)
    parser.add_argument("--platform", default="duckdb")
    parser.add_argument("--only", default="")
    parser.add_argument("--seed", type=int, default=1)
    given = parser.parse_args()
    parts[given.part](given.platform, given.only, given.seed)
