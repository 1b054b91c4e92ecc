"""Tables with the columns of nycflights13 that the example's queries use, and rows that are the same every time."""

import csv
import random
from collections.abc import Iterable, Iterator, Sequence
from datetime import datetime, timedelta
from pathlib import Path

FLIGHTS = 50_000
CARRIERS = [f"X{letter}" for letter in "ABCDEFGHIJ"]
AIRPORTS = [f"Q{first}{second}" for first in "ABCDE" for second in "ABCDEFGH"]
PLANES = [f"N{number}ZZ" for number in range(100, 600)]


def write_made_up_tables(folder: Path) -> None:
    draw = random.Random(2013)
    airports = ((code, f"Airport {code}", round(draw.uniform(25, 49), 4)) for code in AIRPORTS)
    planes = ((tail, draw.randint(1985, 2012), f"Maker {draw.randint(1, 8)}", draw.randint(20, 300)) for tail in PLANES)
    flights = "month day dep_delay arr_delay carrier flight tailnum origin dest air_time distance hour time_hour"
    _write(folder / "airlines.csv", "carrier name", ((code, f"Airline {code}") for code in CARRIERS))
    _write(folder / "airports.csv", "faa name lat", airports)
    _write(folder / "planes.csv", "tailnum year manufacturer seats", planes)
    _write(folder / "flights.csv", flights, _flights(draw))


def _flights(draw: random.Random) -> Iterator[Sequence[object]]:
    for number in range(FLIGHTS):
        time = datetime(2013, 1, 1) + timedelta(days=number * 365 // FLIGHTS, hours=draw.randint(5, 23))
        delay, distance = round(draw.expovariate(1 / 25)) - 12, draw.randint(100, 2600)
        flown = (delay, delay + draw.randint(-20, 20), distance // 8 + draw.randint(10, 30))
        left, arrived, minutes = flown if draw.random() > 0.03 else ("NA", "NA", "NA")
        flight = (draw.choice(CARRIERS), draw.randint(1, 999), draw.choice(PLANES))
        route = (draw.choice(AIRPORTS[:3]), draw.choice(AIRPORTS[3:]), minutes, distance)
        yield (time.month, time.day, left, arrived, *flight, *route, time.hour, f"{time.isoformat()}Z")


def _write(file: Path, columns: str, rows: Iterable[Sequence[object]]) -> None:
    with file.open("w", encoding="utf-8", newline="") as out:
        csv.writer(out, lineterminator="\n").writerows([columns.split(), *rows])
