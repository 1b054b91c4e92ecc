"""A file as people save it reads like a clean one, or the message names the value and the option that settles it."""

import gzip
from datetime import UTC, date, datetime
from decimal import Decimal

import pytest
from user_data import kinds, read, refusal, rows, write

CLEAN = "id,unit price,order,day\n1,1.5,Zoë €,2024-12-31\n2,,b,2024-02-01\n"
ROWS = [(1, 1.5, "Zoë €", date(2024, 12, 31)), (2, None, "b", date(2024, 2, 1))]
SEMICOLONS = CLEAN.replace(",", ";")
SAVED = {
    "clean": ("t.csv", CLEAN, None),
    "BOM, CRLF and capitals": ("T.CSV", "\ufeff" + CLEAN.replace("\n", "\r\n").replace("id,unit", "ID, Unit"), None),
    "decimal commas": ("t.csv", SEMICOLONS.replace("1.5", "1,5"), "decimal commas"),
    "gzipped tabs": ("data/t.tsv.gz", gzip.compress(CLEAN.replace(",", "\t").encode()), None),
    "Windows": ("t.csv", CLEAN.encode("cp1252"), "windows-1252"),
    "UTF-16": ("t.csv", CLEAN.encode("utf-16"), "utf-16"),
    "titles": ("t.csv", "Sales,,,\n,,,\n\n" + CLEAN + "\n", "'Sales,,,'"),
    "NA": ("t.csv", CLEAN.replace("2,,", "2,NA,"), "'NA' as NULL"),
    "day first": ("t.csv", CLEAN.replace("2024-12-31", "31.12.2024").replace("2024-02-01", "1.2.2024"), "%d.%m.%Y"),
    "trailing delimiter": ("t.csv", CLEAN.replace("\n", ",\n"), "no name and no values"),
    "spaces": ("t.csv", CLEAN.replace(",", ", "), "', ' for the delimiter"),
    "JSON Lines": (
        "t.jsonl",
        '{"id":1,"unit price":1.5,"order":"Zoë €","day":"2024-12-31"}\n{"id":2,"order":"b","day":"2024-02-01"}\n',
        None,
    ),
}


@pytest.mark.parametrize(("name", "content", "note"), SAVED.values(), ids=SAVED)
def test_a_saved_file_reads_like_the_clean_one_and_each_choice_is_noted(tmp_path, name, content, note):
    data = read(write(tmp_path / "it's [1]?", {name: content}))
    assert kinds(data) == {"id": "int64", "unit price": "float64", "order": "text", "day": "date"}
    assert rows(data) == ROWS
    assert [note in each for each in data.notes] == ([True] if note else [])


DOUBTS = {
    "day or month": ("a\n01/02/2024\n", "'01/02/2024'", {"date_format": "%d/%m/%Y"}, [(date(2024, 2, 1),)]),
    "two-digit year": ("a\n31/12/24\n", "'31/12/24'", {"date_format": "%d/%m/%y"}, [(date(2024, 12, 31),)]),
    "comma": ("a;b\n1,234;x\n", "'1,234'", {"decimal": ","}, [(1.234, "x")]),
    "point": ("a;b\n1.234;x\n", "'1.234'", {"thousands": "."}, [(1234, "x")]),
    "thousands": ('a,b\n"1,234.5",x\n', "'1,234.5'", {"thousands": ","}, [(1234.5, "x")]),
    "Namibia": ("a\nNA\nDE\n", "'NA' in row 1", {"null": []}, [("NA",), ("DE",)]),
    "NA in text": ("a\nNA\nDE\n", "'NA' in row 1", {"null": "NA"}, [(None,), ("DE",)]),
    "65 bits": (f"a\n{2**64}\n", str(2**64), {"types": {"a": "decimal(38,0)"}}, [(Decimal(2**64),)]),
    "telephone": ("a\n+4930\n", "'+4930'", {"types": {"a": "text"}}, [("+4930",)]),
    "no header": ("1,x\n", "'1,x'", {"header": False}, [(1, "x")]),
    "title with a comma": ("Sales, net\na,b,c\n1,2,3\n", "'Sales, net'", {"skip": 1}, [(1, 2, 3)]),
    "blank row": ("a,b\n1,2\n,\n", "all empty", {"empty_rows": "drop"}, [(1, 2)]),
    "row of NULLs": ("a,b\n1,2\n,\n", "all empty", {"empty_rows": "keep"}, [(1, 2), (None, None)]),
    "backslashes": ('a,b\n1,"x\\"y"\n', "line 2", {"escape": "\\"}, [(1, 'x"y')]),
    "plain quotes": ('a\tb\n1\t"x" y\n', "line 2", {"quote": ""}, [(1, '"x" y')]),
    "same name": ("a,A\n1,2\n", "'a'", {"columns": ["a", "b"], "header": True}, [(1, 2)]),
    "some zones": (
        "a\n2024-01-01 12:00+02:00\n2024-01-01 10:00:00\n",
        "'2024-01-01 10:00:00'",
        {"types": {"a": "timestamptz"}},
        [(datetime(2024, 1, 1, 10, tzinfo=UTC),)] * 2,
    ),
}


@pytest.mark.parametrize(("text", "named", "options", "expected"), DOUBTS.values(), ids=DOUBTS)
def test_a_doubt_is_named_with_the_option_that_settles_it(tmp_path, text, named, options, expected):
    folder = write(tmp_path / "w", {"t.csv": text})
    message = refusal(folder)
    assert named in message
    assert next(iter(options)) in message.partition("[tables.t]")[2]
    assert rows(read(folder, {"t": options})) == expected


MANY = "a,b\n" + "1,x\n" * 300_000  # past DuckDB's sample, and ours
FAULTS = {
    "late text": ({"t.csv": MANY + "oops,x\n"}, {}, "'oops' in row 300,001"),
    "late byte": ({"t.csv": MANY.encode() + b"1,\xe9\n"}, {}, "line 300002"),
    "short row": ({"t.csv": "Title\na,b\n1,2\n3\n"}, {}, "line 4 of t.csv, '3', has fewer"),
    "long row": ({"t.csv": "a,b\n1,2\n3,4,5\n"}, {}, "line 3 of t.csv, '3,4,5', has more"),
    "no such day": ({"t.csv": "a\n2024-02-30\n"}, {}, "'2024-02-30', which does not fit date"),
    "nanoseconds": ({"t.csv": "a\n2024-02-03 10:00:00.123456789\n"}, {}, "microseconds"),
    "rounding": ({"t.csv": "a\n1.5\n"}, {"types": {"a": "integer"}}, "'1.5', which does not fit integer"),
    "cents": ({"t.csv": "a\n1.555\n"}, {"types": {"a": "decimal(5,2)"}}, "'1.555'"),
    "time of day": ({"t.csv": "a\n2024-02-03 10:00\n"}, {"types": {"a": "date"}}, "does not fit date"),
    "offset": ({"t.csv": "a\n2024-02-03 10:00:00+02\n"}, {"types": {"a": "timestamp"}}, "does not fit timestamp"),
    "cut short": ({"t.csv.gz": gzip.compress(MANY.encode())[:-20]}, {}, "Table t"),
    "empty": ({"t.csv": ""}, {}, "t.csv is empty"),
    "sparse first row": ({"t.csv": "1,\n2,x\n", "schema.sql": "create table t (a int, b text)"}, {}, "skip = 0"),
    "empty JSON": ({"t.jsonl": ""}, {}, "t.jsonl is empty"),
    "JSON of two types": ({"t.jsonl": '{"a":1}\n{"a":2}\n{"a":"x"}\n'}, {}, "'x' in row 3"),
    "JSON keys by case": ({"t.jsonl": '{"a":1,"A":2}\n'}, {}, "two columns are named 'a'"),
    "broken JSON": ({"t.jsonl": '{"a":1}\n{"a":\n'}, {}, "Malformed JSON"),
}


@pytest.mark.slow
@pytest.mark.parametrize(("files", "options", "named"), FAULTS.values(), ids=FAULTS)
def test_nothing_is_retyped_or_dropped(tmp_path, files, options, named):
    assert named in refusal(write(tmp_path / "w", files), {"t": options})


def test_null_applies_to_json_lines_too(tmp_path):
    folder = write(tmp_path / "w", {"t.jsonl": '{"a":1,"b":"x"}\n{"a":"gone","b":"gone"}\n'})
    assert 'null = ["", "gone"]' in refusal(folder)
    assert rows(read(folder, {"t": {"null": "gone"}})) == [(1, "x"), (None, None)]


def test_values_that_only_look_like_something_else_are_kept(tmp_path):
    text = "zip,tag,quote,blank,code,ip\n00123,#1,'a',\"\",04G,10.0.0.1\n99999,#2,'b',,369,10.0.0.2\n1,x,y,z,JFK,::1\n"
    assert rows(read(write(tmp_path / "w", {"t.csv": text})))[:2] == [
        ("00123", "#1", "'a'", "", "04G", "10.0.0.1"),
        ("99999", "#2", "'b'", None, "369", "10.0.0.2"),
    ]
