"""The eight tables of clause 1.4."""

from ...contracts.tables import Column, ForeignKey, Kind, Table

KEY: tuple[Kind, int, int] = ("int64", 0, 0)
INTEGER: tuple[Kind, int, int] = ("int32", 0, 0)
DECIMAL: tuple[Kind, int, int] = ("decimal", 15, 2)
DATE: tuple[Kind, int, int] = ("date", 0, 0)


def _columns(prefix: str, **types: tuple[Kind, int, int] | int) -> tuple[Column, ...]:
    """A bare number is text of that length."""
    return tuple(
        Column(f"{prefix}_{name}", "text", kind) if isinstance(kind, int) else Column(f"{prefix}_{name}", *kind)
        for name, kind in types.items()
    )


def _references(**columns: str) -> tuple[ForeignKey, ...]:
    return tuple(ForeignKey(tuple(names.split()), table) for table, names in columns.items())


# fmt: off
REGION = Table("region", _columns("r", regionkey=KEY, name=25, comment=152), ("r_regionkey",))
NATION = Table(
    "nation", _columns("n", nationkey=KEY, name=25, regionkey=KEY, comment=152),
    ("n_nationkey",), _references(region="n_regionkey"),
)
SUPPLIER = Table(
    "supplier", _columns("s", suppkey=KEY, name=25, address=40, nationkey=KEY, phone=15, acctbal=DECIMAL, comment=101),
    ("s_suppkey",), _references(nation="s_nationkey"),
)
CUSTOMER = Table(
    "customer",
    _columns("c", custkey=KEY, name=25, address=40, nationkey=KEY, phone=15, acctbal=DECIMAL, mktsegment=10,
             comment=117),
    ("c_custkey",), _references(nation="c_nationkey"),
)
PART = Table(
    "part",
    _columns("p", partkey=KEY, name=55, mfgr=25, brand=10, type=25, size=INTEGER, container=10, retailprice=DECIMAL,
             comment=23),
    ("p_partkey",),
)
PARTSUPP = Table(
    "partsupp", _columns("ps", partkey=KEY, suppkey=KEY, availqty=INTEGER, supplycost=DECIMAL, comment=199),
    ("ps_partkey", "ps_suppkey"), _references(part="ps_partkey", supplier="ps_suppkey"),
)
ORDERS = Table(
    "orders",
    _columns("o", orderkey=KEY, custkey=KEY, orderstatus=1, totalprice=DECIMAL, orderdate=DATE, orderpriority=15,
             clerk=15, shippriority=INTEGER, comment=79),
    ("o_orderkey",), _references(customer="o_custkey"),
)
LINEITEM = Table(
    "lineitem",
    _columns("l", orderkey=KEY, partkey=KEY, suppkey=KEY, linenumber=INTEGER, quantity=DECIMAL, extendedprice=DECIMAL,
             discount=DECIMAL, tax=DECIMAL, returnflag=1, linestatus=1, shipdate=DATE, commitdate=DATE,
             receiptdate=DATE, shipinstruct=25, shipmode=10, comment=44),
    ("l_orderkey", "l_linenumber"), _references(orders="l_orderkey", partsupp="l_partkey l_suppkey"),
)
# fmt: on

TABLES = (REGION, NATION, SUPPLIER, CUSTOMER, PART, PARTSUPP, ORDERS, LINEITEM)
