"""The workload on which the suite `benchmarking` has an agent try a rewrite and an index."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

from ...storage.names.workload_names import WORKLOADS

NAME, ORDERS, PREFIX = "benchmarking-shop", 1_500, "benchgate-shop-"
FILES = {
    "workload.toml": f'dialect = "sqlite"\n[parameters]\ncustomer = {[*range(100)]}\nleast = {[*range(50)]}\n',
    "schema.sql": "create table orders (id integer primary key, customer integer not null, amount integer not null);",
    "queries/spent.sql": "select sum(amount) as spent from orders where customer = :customer;",
    "queries/above.sql": """\
select count(*) as n from orders as o
where amount > :least and amount >= (select max(amount) from orders where customer = o.customer);""",
    "variants/joined/above.sql": """\
select count(*) as n from orders as o
join (select customer, max(amount) as most from orders group by customer) as m on m.customer = o.customer
where amount > :least and amount >= most;""",
    "variants/indexed/design/sqlite.sql": "create index by_customer on orders (customer, amount);",
}


def write_shop(folder: Path) -> None:
    rows = "".join(f"{n},{n * 7 % 100},{n * 7919 % 997}\n" for n in range(ORDERS))
    for name, text in {**FILES, "orders.csv": f"id,customer,amount\n{rows}"}.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text, encoding="utf-8")


@contextmanager
def registered_shop() -> Iterator[None]:
    """It replaces only a registration that a killed run has left."""
    with TemporaryDirectory(prefix=PREFIX) as folder:
        write_shop(Path(folder))
        is_ours = NAME in WORKLOADS.names() and Path(WORKLOADS.read(NAME)).name.startswith(PREFIX)
        WORKLOADS.add(NAME, folder, replace=is_ours)
        try:
            yield
        finally:
            if NAME in WORKLOADS.names() and WORKLOADS.read(NAME) == folder:
                WORKLOADS.remove(NAME)
