"""Folders of data and SQL, as users write them."""

import random
from datetime import date, datetime, timedelta

import pyarrow as pa
import pyarrow.parquet as pq

from benchgate.contracts.workload import Folder
from benchgate.reference.outline import find_outline

NOTES = ["O'Hare", "a\\b", "Zürich", "東京", "x -- y", ":city", "50%", None]


def write(folder, files):
    for name, content in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        if isinstance(content, pa.Table):
            pq.write_table(content, folder / name)
        else:
            (folder / name).write_bytes(content if isinstance(content, bytes) else content.encode())
    return folder


def shop(folder, files):
    """Sales with many ties, NULLs, negative numbers and awkward names, and the given files."""
    draw = random.Random(1)
    rows = [
        {
            "ID": number,
            "City": draw.choice(["Oslo", "Lima", "Pune", "Kyiv", None]),
            "order": draw.randint(-9, 9),
            "Unit Price": draw.randint(1, 9999) / 100,
            "weight": draw.choice([None, draw.random()]),
            "day": date(2024, 1, 1) + timedelta(draw.randrange(90)),
            "at": datetime(2024, 1, 1) + timedelta(minutes=draw.randrange(100_000)),
            "paid": draw.random() < 0.5,
            "note": draw.choice(NOTES),
        }
        for number in range(300)
    ]
    sales = pa.Table.from_pylist(rows)
    sales = sales.set_column(3, "Unit Price", sales["Unit Price"].cast(pa.decimal128(8, 2)))
    cities = "city,country\nOslo,NO\nLima,PE\nPune,IN\n"
    return write(folder, {"Sales.parquet": sales, "cities.csv": cities, **files})


def outline_of(folder):
    return find_outline(Folder(folder))
