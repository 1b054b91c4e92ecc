"""What the rules of several dialects compute from dates."""

from sqlglot import exp

from ..templates import fill
from .patterns import Function, Translation

SECONDS_IN = {"second": 1, "minute": 60, "hour": 3600, "day": 86_400, "week": 604_800}
SECONDS_BETWEEN = "extract(epoch from cast(:y as timestamp)) - extract(epoch from cast(:x as timestamp))"
WHOLE_UNITS = {unit: f"cast(trunc(({SECONDS_BETWEEN}) / {size}) as bigint)" for unit, size in SECONDS_IN.items()}
SUNDAY_WEEK = "(extract(doy from :x) + 6 - extract(dow from :x)) // 7"  # 0 before the year's first Sunday
IN_ZONE = "cast(:x as timestamp) at time zone 'UTC' at time zone :y"  # ClickHouse's timestamps are instants
MONTHS = "extract(year from :y) * 12 + extract(month from :y) - extract(year from :x) * 12 - extract(month from :x)"
WHOLE_MONTHS = (
    f"{MONTHS} + case when :y >= :x then -cast(strftime(:y, '%d %H%M%S') < strftime(:x, '%d %H%M%S') as int) "
    "else cast(strftime(:y, '%d %H%M%S') > strftime(:x, '%d %H%M%S') as int) end"
)


def whole_months(start: exp.Expr, end: exp.Expr, *, template: str = ":x") -> exp.Expr:
    """`template` computes with them."""
    return fill(template, x=fill(WHOLE_MONTHS, x=exp.cast(start, "timestampntz"), y=exp.cast(end, "timestampntz")))


def bucket(template: str, dialect: str) -> Function:
    """TIME_BUCKET, by a template in which :y is the origin. DuckDB's own is a Monday."""

    def written(call: exp.DateBin, _: Translation) -> exp.Expr | None:
        seconds = SECONDS_IN.get(call.this.text("unit").lower().removesuffix("s"))
        if not (seconds and call.this.name.isdigit()) or call.args.get("zone"):
            return None
        origin = call.args.get("origin") or call.args.get("unit") or fill("timestamp '2000-01-03 00:00:00'")
        return fill(template.format(seconds=seconds * int(call.this.name)), dialect, x=call.expression, y=origin)

    return written
