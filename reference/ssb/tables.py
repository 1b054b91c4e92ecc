"""The fact table and its four dimensions. Money is in cents, and a date is the integer yyyymmdd."""

from ...contracts.tables import Column, ForeignKey, Table


def _table(name: str, prefix: str, columns: str, key_length: int = 1, **references: str) -> Table:
    """`city:10` is text of that length, and a bare name an integer."""

    def column(label: str, _: str, length: str) -> Column:
        kind = "text" if length else "int64" if label == "orderkey" else "int32"
        return Column(f"{prefix}_{label}", kind, int(length or 0))

    defined = tuple(column(*word.partition(":")) for word in columns.split())
    foreign_keys = tuple(ForeignKey((key,), table) for table, key in references.items())
    return Table(name, defined, tuple(each.name for each in defined[:key_length]), foreign_keys)


DATE = _table(
    "date",
    "d",
    """datekey date:18 dayofweek:9 month:9 year yearmonthnum yearmonth:7 daynuminweek daynuminmonth daynuminyear
    monthnuminyear weeknuminyear sellingseason:12 lastdayinweekfl lastdayinmonthfl holidayfl weekdayfl""",
)
SUPPLIER = _table("supplier", "s", "suppkey name:25 address:25 city:10 nation:15 region:12 phone:15")
CUSTOMER = _table("customer", "c", "custkey name:25 address:25 city:10 nation:15 region:12 phone:15 mktsegment:10")
PART = _table("part", "p", "partkey name:22 mfgr:6 category:7 brand1:9 color:11 type:25 size container:10")
LINEORDER = _table(
    "lineorder",
    "lo",
    """orderkey linenumber custkey partkey suppkey orderdate orderpriority:15 shippriority quantity extendedprice
    ordtotalprice discount revenue supplycost tax commitdate shipmode:10""",
    key_length=2,
    date="lo_orderdate",
    supplier="lo_suppkey",
    customer="lo_custkey",
    part="lo_partkey",
)

TABLES = (DATE, SUPPLIER, CUSTOMER, PART, LINEORDER)
