"""The text that tells a coding agent when and how to use benchgate, as an Agent Skills folder."""

from pathlib import Path

from ...storage.files import new_file, writing

NAME = "benchgate"
SKILL = f"""\
---
name: {NAME}
description: >-
  Time SQL and check that its answers stay the same. Use it when asked whether a query, a rewrite, an index, a setting
  or a database engine is faster, to run TPC-H, TPC-DS or SSB, or to report any timing of SQL.
compatibility: Needs the benchgate command.
---

# Timing SQL with benchgate

Use benchgate whenever you would say that SQL is faster or slower. Do not write a timing loop: it misses caches, noise
and changed answers. benchgate checks all three, and stores a signed result with an id.

A workload is a folder. Copy the user's data and SQL into one, and leave the originals as they are:

```
shop/
  orders.csv                           a CSV or Parquet file for each table
  schema.sql                           optional: types, keys and the indexes that exist today
  queries/above.sql                    a query, with :name for each parameter
  workload.toml                        dialect = "sqlite", and under [parameters] several values for each
  variants/joined/above.sql            your rewrite of that query
  variants/indexed/design/sqlite.sql   your index
```

## Five commands

```sh
benchgate workload check ./shop --platforms sqlite               # Is the folder read as you meant?
benchgate run ./shop --platform sqlite                           # Which query is slow?
benchgate try ./shop --variant joined                            # Is the change faster, with the same answers?
benchgate compare --benchmark ./shop --platforms sqlite duckdb   # Which engine is faster?
benchgate verify writeup.md                                      # Is each figure in your text true?
```

Each takes `--json` and `--help`. `tpch` in place of `./shop` runs that benchmark. An error gives an action: follow it,
and never drop a query or work around a check to get a number.

## Before you answer

1. Claim a gain only if the first line of `try` starts with "Faster". Report any other verdict as it is, and do not
   repeat a try in the hope of a better one.
2. Write your answer to a Markdown file. Cite each run by its id, name the query and the platform beside each figure,
   and say so if a run is a trial.
3. Run `benchgate verify` on that file, and correct it until the command exits with 0. Only then send it.
"""


def write_skill(skills: Path) -> Path:
    """Into a folder with the skill's name, as the specification demands. It replaces no file."""
    skills = skills.expanduser().absolute()
    file = (skills if skills.name == NAME else skills / NAME) / "SKILL.md"
    with writing(file, "out"):
        file.parent.mkdir(parents=True, exist_ok=True)
        is_there = file.is_file() and file.read_bytes() == SKILL.encode()
    if not is_there:
        with new_file(file, "out") as draft:
            draft.write_bytes(SKILL.encode())
    return file
