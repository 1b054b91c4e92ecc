"""The fact table and its four dimensions. Money is in cents, and a date is the integer yyyymmdd."""

from ..tables import table

DATE = table(
    "date",
    "d",
    """datekey date:18 dayofweek:9 month:9 year yearmonthnum yearmonth:7 daynuminweek daynuminmonth daynuminyear
    monthnuminyear weeknuminyear sellingseason:12 lastdayinweekfl lastdayinmonthfl holidayfl weekdayfl""",
)
SUPPLIER = table("supplier", "s", "suppkey name:25 address:25 city:10 nation:15 region:12 phone:15")
CUSTOMER = table("customer", "c", "custkey name:25 address:25 city:10 nation:15 region:12 phone:15 mktsegment:10")
PART = table("part", "p", "partkey name:22 mfgr:6 category:7 brand1:9 color:11 type:25 size container:10")
LINEORDER = table(
    "lineorder",
    "lo",
    """orderkey:big linenumber custkey partkey suppkey orderdate orderpriority:15 shippriority quantity extendedprice
    ordtotalprice discount revenue supplycost tax commitdate shipmode:10""",
    key="lo_orderkey lo_linenumber",
    date="lo_orderdate",
    supplier="lo_suppkey",
    customer="lo_custkey",
    part="lo_partkey",
)

TABLES = (DATE, SUPPLIER, CUSTOMER, PART, LINEORDER)
