"""The eight tables of clause 1.4."""

from ..tables import table

COMPANY = "name:25 address:40 nationkey:big phone:15 acctbal:cost"

REGION = table("region", "r", "regionkey:big name:25 comment:152")
NATION = table("nation", "n", "nationkey:big name:25 regionkey:big comment:152", region="n_regionkey")
SUPPLIER = table("supplier", "s", f"suppkey:big {COMPANY} comment:101", nation="s_nationkey")
CUSTOMER = table("customer", "c", f"custkey:big {COMPANY} mktsegment:10 comment:117", nation="c_nationkey")
PART = table("part", "p", "partkey:big name:55 mfgr:25 brand:10 type:25 size container:10 retailprice:cost comment:23")
PARTSUPP = table(
    "partsupp",
    "ps",
    "partkey:big suppkey:big availqty supplycost:cost comment:199",
    key="ps_partkey ps_suppkey",
    part="ps_partkey",
    supplier="ps_suppkey",
)
ORDERS = table(
    "orders",
    "o",
    """orderkey:big custkey:big orderstatus:1 totalprice:cost orderdate:date orderpriority:15 clerk:15 shippriority
    comment:79""",
    customer="o_custkey",
)
LINEITEM = table(
    "lineitem",
    "l",
    """orderkey:big partkey:big suppkey:big linenumber quantity:cost extendedprice:cost discount:cost tax:cost
    returnflag:1 linestatus:1 shipdate:date commitdate:date receiptdate:date shipinstruct:25 shipmode:10 comment:44""",
    key="l_orderkey l_linenumber",
    orders="l_orderkey",
    partsupp="l_partkey l_suppkey",
)

TABLES = (REGION, NATION, SUPPLIER, CUSTOMER, PART, PARTSUPP, ORDERS, LINEITEM)
