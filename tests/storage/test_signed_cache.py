"""What one declaration gives a cache."""

import pytest

from benchgate.storage.signed_cache import SignedCache

PLOTS = SignedCache("plots/{}/sf{:g}", r"\w+\.json|plot\.svg", note="{name}.json")


def test_an_entry_is_found_only_unedited_and_by_the_same_inputs(empty_home):
    folder = PLOTS.claim(PLOTS.folder("tpch", 1))
    (entry := PLOTS.entry(folder, "duckdb", name="a")).write({"points": 3})
    assert PLOTS.entry(folder, "duckdb", name="a").read()["points"] == 3
    assert PLOTS.entry(folder, "polars", name="a").read() is None
    (folder / "b.json").write_text(entry.file.read_text())
    assert PLOTS.entry(folder, "duckdb", name="b").read() is None
    entry.file.write_text(entry.file.read_text().replace('"points": 3', '"points": 4'))
    assert entry.read() is None


def test_files_are_made_again_once_one_has_changed(empty_home):
    folder, made = PLOTS.claim(PLOTS.folder("tpch", 1)), []

    def make():
        made.append((folder / "plot.svg").write_text("<svg/>"))
        return {"times": len(made)}

    def times():
        return PLOTS.entry(folder, name="a").of_files([folder / "plot.svg"], make)["times"]

    assert [times(), times()] == [1, 1]
    (folder / "plot.svg").write_text("edited")
    assert times() == 2


def test_a_build_that_fails_leaves_the_earlier_folder_and_no_draft(empty_home):
    def fail(draft):
        (draft / "plot.svg").write_text("half")
        raise OSError("full")

    folder = PLOTS.build(PLOTS.folder("tpch", 1), lambda draft: (draft / "plot.svg").write_text("whole"))
    with pytest.raises(OSError, match="full"):
        PLOTS.build(folder, fail)
    assert list(folder.parent.iterdir()) == [folder] and (folder / "plot.svg").read_text() == "whole"


def test_removing_keeps_the_other_folders_and_clearing_only_the_users_file(empty_home):
    for scale in (1, 2, 3):
        folder = PLOTS.build(PLOTS.folder("tpch", scale), lambda draft: (draft / "plot.svg").write_text("<svg/>"))
    PLOTS.remove(PLOTS.folder("tpch", 1))
    assert sorted(each.name for each in PLOTS.folders()) == ["sf2", "sf3"]
    (theirs := folder / "notes.txt").write_text("mine")
    assert PLOTS.clear() > 0
    assert [path for path in (empty_home / "plots").rglob("*") if path.is_file()] == [theirs]
