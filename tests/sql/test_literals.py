"""Literals are found in a text without parsing it."""

import pytest

from benchgate.sql.literals import shape_of, template_of, with_bound, without_comments


@pytest.mark.parametrize(
    ("dialect", "one", "other"),
    [
        ("postgres", "select a from t where b = 1", "SELECT a /* it's */ FROM t -- 2\n WHERE b=-2.5e3;"),
        ("postgres", "select a from t where b in (1)", "select a from t where b in ($1, $2, 'x')"),
        ("postgres", "select a from t where b = any(array[1])", "select a from t where b = any(array[1, -2])"),
        ("postgres", "select a from t where b in ($1::int)", "select a from t where b in ('1'::int, '2'::int)"),
        ("postgres", "select date_trunc('day', d) from t limit 1", "select date_trunc('day', d) from t limit 2"),
        ("mysql", "select a from t where b in ('it\\'s', \"x\")", "select a from t # it's\n where b in (...)"),
        ("clickhouse", "select a from t where b in [1, 2]", "select a from t where b in (3)"),
    ],
)
def test_statements_that_differ_only_in_their_values_have_one_shape(dialect, one, other):
    assert shape_of(one, dialect) == shape_of(other, dialect)


@pytest.mark.parametrize(
    "text",
    [
        "select a{} from t",
        'select "a {}" from t',
        "select a, b from t group by a, {}",
        "select a, b from t order by lower(a) desc, {} limit 5",
        "select to_char(d + interval '1 day', 'Y{}') from t",
        "select round(avg(coalesce(a, 0)), {}) from t",
        "select j ->> 'key{}' from t",
        "select a::numeric(9, {}) from t",
    ],
)
def test_another_name_ordinal_or_format_makes_another_shape(text):
    assert shape_of(text.format(1), "postgres") != shape_of(text.format(2), "postgres")


@pytest.mark.parametrize(
    ("dialect", "condition", "values"),
    [
        ("postgres", "a = 'it''s -- \\' and b > -.5 and c - 1 = $2", ["it's -- \\", -0.5, 1, None]),
        ("postgres", "a = E'it\\'s' and b = $x$' 1$x$ and j ? 'k'", ["it's", "' 1", "k"]),
        ("postgres", "a = any('{1,\"b c\"}') and b in (1, -2) and c in (d, 3)", [("1", "b c"), (1, -2), 3]),
        ("postgres", "a = x'ff' and b = 0.12345678901234567890123 and c = 99999999999999999999", []),
        ("mysql", "`a 1` = \"x\" and b = 'a\\\\b' and c = 0x1f and d = ? and e = 1--1", ["x", "a\\b", None, 1, 1]),
    ],
)
def test_a_slot_has_its_literals_exact_value(dialect, condition, values):
    assert [slot.value for slot in template_of(f"select a from t where {condition}", dialect).slots] == values


def test_quoted_texts_are_not_taken_for_comments_or_placeholders():
    sql = "select '$1 -- x', \"$1\", a$1, $1, $10 /* $1 */;"
    assert without_comments(with_bound(sql, {"$1": "'*/'"}), "postgres") == "select '$1 -- x', \"$1\", a$1, '*/', $10"
