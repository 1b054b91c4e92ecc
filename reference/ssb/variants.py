"""Other output of ssb-dbgen that is in circulation, told apart by its row counts."""

from collections.abc import Mapping

from .sizes import DAYS

OURS = "electrum/ssb-dbgen 219403a, run once per table"
LINES_OF_A_SINGLE_RUN: dict[tuple[str, float], int] = {("electrum", 1): 6_001_171, ("eyalroz", 1): 6_001_173}
FORK_BY_DAYS = {DAYS: "electrum", DAYS + 1: "eyalroz"}


def variant(scale: float, found: Mapping[str, int], official: Mapping[str, int]) -> str | None:
    if any(found.get(table) != official[table] for table in ("customer", "supplier", "part")):
        return None
    days, lines = found.get("date", 0), found.get("lineorder", 0)
    fork = FORK_BY_DAYS.get(days)
    if fork and lines == LINES_OF_A_SINGLE_RUN.get((fork, scale)):
        return f"{fork}/ssb-dbgen, with all tables made in one run"
    if lines != official["lineorder"]:
        return None
    if fork == "eyalroz":
        return "eyalroz/ssb-dbgen, run once per table"
    if scale < 1 and days == int(DAYS * scale):
        return "ssb-dbgen below scale 1, where it cuts the date table short and most orders lose their date"
    return None
