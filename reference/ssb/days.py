"""The date dimension, with ssb-dbgen's quirks."""

from datetime import date, timedelta

from .sizes import DAYS
from .words import MONTHS, SEASON_OF_MONTH, WEEKDAYS

CALENDAR = tuple(date(1992, 1, 1) + timedelta(days) for days in range(DAYS))
DATE_KEYS = tuple(day.year * 10_000 + day.month * 100 + day.day for day in CALENDAR)
LAST_ORDER_DAY = 2405  # as an index into the calendar
HOLIDAYS = {(1, 1), (12, 24), *((month, 20) for month in (2, 4, 5, 7, 8, 9, 10, 11))}


def date_row(index: int) -> tuple[int | str, ...]:
    day = CALENDAR[index]
    month, day_of_year = MONTHS[day.month - 1], day.timetuple().tm_yday
    weekday = (day.isoweekday() + 1) % 7  # from Sunday, and one day ahead of the real one
    return (
        DATE_KEYS[index],
        f"{month} {day.day}, {day.year}",
        WEEKDAYS[weekday],
        month,
        day.year,
        DATE_KEYS[index] // 100,
        f"{month[:3]}{day.year}",
        weekday + 1,
        day.day,
        day_of_year,
        day.month,
        day_of_year // 7 + 1,
        SEASON_OF_MONTH[day.month - 1],
        int(weekday == 6),
        int((day + timedelta(1)).month == day.month),  # "last day in month" is inverted
        int((day.month, day.day) in HOLIDAYS),
        int(1 <= weekday <= 5),
    )
