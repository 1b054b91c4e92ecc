import pytest
from sqlglot import Dialect

from benchgate.contracts.tables import sql_name


@pytest.mark.parametrize("dialect", ["duckdb", "mysql", "trino"])
def test_a_word_that_an_engine_reserves_is_quoted(dialect):
    reserved = Dialect.get_or_raise(dialect).generator_class.RESERVED_KEYWORDS
    assert reserved and [word for word in reserved if sql_name(word) != f'"{word}"'] == []
