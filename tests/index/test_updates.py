import json
import os
import shutil
import tempfile
import zipfile
from pathlib import Path

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from tests.index.standins import texts
from tts_rag import Index, InputError, Settings, Source, StorageError
from tts_rag.index import scanning, terms
from tts_rag.ingest import passages
from tts_rag.ingest.formats import plain

pytestmark = pytest.mark.usefixtures("work")
BOTH = ["docs/parking.md", "docs/returns.txt"]


def counts(report):
    return report.added, report.changed, report.unchanged, report.removed


def write_records(path, records):
    path.write_text("\n".join(json.dumps({"id": id, "text": text}) for id, text in records.items()))


def deny(monkeypatch, path):
    """Permissions do not stop root, whom tests may run as."""

    def guarded(call):
        def guard(target, *arguments, **options):
            if isinstance(target, str | Path) and Path(target) == path:
                raise PermissionError(13, "Permission denied")
            return call(target, *arguments, **options)

        return guard

    for owner, name in ((Path, "open"), (os, "listdir"), (os, "scandir")):
        monkeypatch.setattr(owner, name, guarded(getattr(owner, name)))


def test_add_delete_save_load_add(out):
    words = {"A": "apple", "B": "bridge", "C": "canal", "D": "dune"}
    a, b, c, d = (Source(id, f"About the {word}.") for id, word in words.items())
    with Index.build([], out) as index:
        assert counts(index.add([a, b, c])) == (3, 0, 0, 0)
        assert counts(index.delete("A")) == (0, 0, 2, 1)
    index = Index.open(out)
    assert index.add(d).embedded == 1
    assert [index.search(words[id], 1)[0].source_id for id in "BCD"] == ["B", "C", "D"]
    assert sorted(texts(index)) == ["B", "C", "D"]
    assert not any(b"apple" in file.read_bytes() for file in out.rglob("*.*"))


def test_no_stale_or_doubled_passages(docs, out):
    Index.build(docs, out)
    (docs / "returns.txt").write_text("Goods can be returned within 14 days.")
    (docs / "parking.md").unlink()
    for _ in range(2):
        index = Index.build(docs, out)
        assert [hit.text for hit in index.search("30")] == ["Goods can be returned within 14 days."]
        ranker = index._generation.ranker
        assert len(ranker.dense) == 1
        found = [len(ranker.lexical.best([term], 9, 1, None)) for term in ("14", "30", "park")]
        assert found == [1, 0, 0]


@pytest.mark.parametrize("tick", [-1, 10**12], ids=["files long settled", "files just written"])
def test_only_what_changed_is_read_split_and_embedded(docs, out, work, monkeypatch, tick):
    monkeypatch.setattr(scanning, "_CLOCK_TICK", tick)
    monkeypatch.setattr(scanning, "_WINDOW", 2)
    write_records(docs / "rows.jsonl", {"a": "First row.", "b": "Second row."})
    Index.build(docs, out)
    work.clear()
    write_records(docs / "rows.jsonl", {"a": "First row.", "b": "Another row."})
    os.utime(docs / "parking.md")
    assert counts(Index.build(docs, out).report) == (0, 1, 3, 0)
    assert (work.read, work.split, work.embedded) == (["docs/rows.jsonl"], ["b"], ["Another row."])

    before = (docs / "returns.txt").stat()
    (docs / "returns.txt").write_text("Goods can be returned within 14 days.")
    os.utime(docs / "returns.txt", ns=(before.st_atime_ns, before.st_mtime_ns))  # as cp -p does
    assert "14 days" in texts(Index.build(docs, out))["docs/returns.txt"]


def test_an_idle_update_publishes_nothing_and_reports_the_same(docs, out, work):
    (docs / "empty.txt").touch()
    (docs / "rows.jsonl").write_text('{"text": "A row.", "date": "01/02/2024"}\n{"text"')
    first = Index.build([docs, Source("given", "Given.")], out)
    work.clear()
    again = Index.build([docs, Source("given", "Given.")], out).report
    assert (again.skipped, again.warnings) == (first.report.skipped, first.report.warnings)
    assert (len(again.skipped), len(again.warnings), counts(again)) == (2, 1, (0, 0, 4, 0))
    assert not work.read and not work.split and not first.is_superseded()


def test_a_changed_setting_or_chunking_reads_again(docs, out, work, monkeypatch):
    (docs / "rows.jsonl").write_text('{"id": "row", "text": "Short.", "long": "Much longer."}')
    Index.build(docs, out)
    mapped = Settings(columns={"text": "long"})
    assert texts(Index.build(docs, out, settings=mapped))["row"] == "Much longer."
    work.clear()
    monkeypatch.setattr(passages, "METHOD", "another")
    assert counts(Index.build(docs, out, settings=mapped).report) == (0, 0, 3, 0)
    assert work.split == [*BOTH, "row"] and not work.embedded
    assert sorted(texts(Index.build(docs, out, settings=Settings(exclude=("*.jsonl",))))) == BOTH


def test_new_terms_reach_sources_that_are_not_read_again(out, monkeypatch):
    index = Index.build(Source("a", "Text."), out)
    monkeypatch.setattr(terms, "METHOD", "another")
    monkeypatch.setattr(terms, "passage_terms", lambda *_: ["marker"])
    index.add([])
    assert index._generation.ranker.lexical.best(["marker"], 9, 1, None).tolist() == [0]


@pytest.mark.parametrize("denied", ["hr", "hr/rows.jsonl"])
def test_what_cannot_be_read_today_is_kept_and_named(docs, out, monkeypatch, denied):
    (docs / "hr").mkdir()
    write_records(docs / "hr/rows.jsonl", {"leave": "Thirty days of leave."})
    Index.build(docs, out)
    write_records(docs / "hr/rows.jsonl", {"pay": "Pay comes monthly."})
    with monkeypatch.context() as patch:
        deny(patch, docs / denied)
        for _ in range(2):
            index = Index.build(docs, out)
            assert sorted(texts(index)) == [*BOTH, "leave"]
            assert [skip.path for skip in index.report.skipped] == [str(docs / denied)]
            assert "keeps its earlier text" in index.report.warnings[0]
    assert sorted(texts(Index.build(docs, out))) == [*BOTH, "pay"]


def test_an_unreadable_files_rows_are_kept_when_another_file_has_their_ids(docs, out, monkeypatch):
    write_records(docs / "a.jsonl", {"1": "Thirty days of leave."})
    Index.build(docs, out)
    write_records(docs / "b.jsonl", {"1": "Pay comes monthly."})
    write_records(docs / "a.jsonl", {"1": "Forty days of leave."})
    with monkeypatch.context() as patch:
        deny(patch, docs / "a.jsonl")
        index = Index.build(docs, out)
    assert texts(index)["1"] == "Thirty days of leave."
    assert texts(index)["docs/b.jsonl#1"] == "Pay comes monthly."
    assert "keeps its earlier text" in index.report.warnings[0]
    assert texts(Index.build(docs, out)) == texts(Index.build(docs))


def test_a_member_that_cannot_be_read_today_is_kept_and_tried_again(docs, out, monkeypatch):
    def pack(members):
        with zipfile.ZipFile(docs / "a.zip", "w") as archive:
            for name, text in members.items():
                archive.writestr(name, text)

    def full_disk(*_):
        raise OSError(28, "No space left on device")

    def packed():
        return list(texts(Index.build(docs / "a.zip", out)).values())

    pack({"pay.txt": "Weekly.", "./pay.txt": "Weekly.", "gone.md": "Gone."})
    packed()
    pack({"pay.txt": "Monthly.", "./pay.txt": "Monthly."})
    with monkeypatch.context() as patch:
        patch.setattr(plain, "read_plain", full_disk)
        assert packed() == ["Weekly."] * 2
    assert packed() == ["Monthly."] * 2


def test_a_corrupt_file_keeps_its_text_and_an_emptied_one_loses_it(docs, out):
    Index.build(docs, out)
    (docs / "parking.md").write_text("")
    (docs / "returns.txt").write_bytes(bytes(range(256)) * 8)
    index = Index.build(docs, out)
    assert texts(index) == {"docs/returns.txt": "Goods can be returned within 30 days."}
    assert len(index.report.skipped) == 2


def test_a_file_that_trips_the_splitter_does_not_end_the_build(docs, out, monkeypatch):
    split = passages.split_documents

    def fragile(documents, encoder):
        return split(documents, encoder) if "Goods" in documents[0].source.text else [][0]

    monkeypatch.setattr(passages, "split_documents", fragile)
    report = Index.build(docs, out).report
    assert report.sources == 1 and "cannot be split" in report.skipped[0].reason


@pytest.mark.parametrize("name", ["", "returns.txt"])
def test_a_path_that_is_unreadable_as_a_whole_is_an_error(docs, out, monkeypatch, name):
    before = texts(Index.build(docs / name, out))
    deny(monkeypatch, docs / name)
    with pytest.raises(InputError, match="Cannot read"):
        Index.build(docs / name, out)
    assert texts(Index.open(out)) == before


def test_a_root_that_has_become_empty_is_warned_of(docs, out):
    Index.build(docs, out)
    shutil.rmtree(docs)
    docs.mkdir()
    report = Index.build(docs, out).report
    assert report.removed == 2 and "mounted" in report.warnings[0]


def test_a_deleted_source_returns_only_when_its_file_is_indexed_again(docs, out):
    index = Index.build(docs, out)
    index.delete(["docs/parking.md"])
    index.add(Source("a", "Text."))
    assert sorted(texts(index)) == ["a", "docs/returns.txt"]
    assert counts(index.add(docs)) == (1, 0, 2, 0)


def test_a_path_filter_knows_the_file_of_a_record_and_brackets(docs, out):
    (docs / "old [2019]").mkdir()
    write_records(docs / "old [2019]/rows.jsonl", {"17": "An old row."})
    index = Index.build(docs, out)
    assert [hit.source_id for hit in index.search("row", where={"path": "*.jsonl"})] == ["17"]
    assert index.delete(where={"path": "docs/old [2019]"}).removed == 1
    assert index.search("row", where={"path": "*.jsonl"}) == []


@pytest.mark.parametrize(
    ("where", "wanted"),
    [
        ({"path": "**/notes.md"}, ["hr/notes.md", "notes.md"]),
        ({"path": "drive/**/hr"}, ["hr/SCAN.TXT", "hr/notes.md"]),
        ({"path": ".\\drive\\hr\\"}, ["hr/SCAN.TXT", "hr/notes.md"]),
        ({"path": "*.txt"}, ["hr/SCAN.TXT"]),
        ({"metadata": {"year": 2024}}, ["a.csv#2", "notes.md"]),
        ({"metadata": {"year": "2024"}}, ["a.csv#2", "notes.md"]),
        ({"metadata": {"year": "02024"}}, []),
        ({"path": "**/drive/**/**/hr/**/notes.md"}, ["hr/notes.md"]),
    ],
)
def test_filters_as_people_write_them(tmp_path, where, wanted):
    files = dict.fromkeys(["hr/notes.md", "hr/SCAN.TXT", "old-notes.md", "thr/a.md"], "Text.")
    files |= {"notes.md": "---\nyear: 2024\n---\nText.", "a.csv": f"text,year\n{'Text. ' * 9},2024"}
    for name, content in files.items():
        (tmp_path / "drive" / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / "drive" / name).write_text(content)
    hits = Index.build(tmp_path / "drive").search("text", where=where)
    assert sorted(hit.source_id.removeprefix("drive/") for hit in hits) == wanted


def test_a_hidden_folder_that_is_named_is_read_beside_the_one_around_it(docs, out):
    (docs / ".team").mkdir()
    (docs / ".team/rota.txt").write_text("Ann works on Mondays.")
    for inputs in ([docs, docs / ".team"], docs, docs / ".team"):
        index = Index.build(inputs, out)
        assert sorted(texts(index)) == [".team/rota.txt", *BOTH] and not index.report.warnings


def test_two_spellings_of_one_name_do_not_end_the_build(docs, out):
    for name in ("caf\u00e9.txt", "cafe\u0301.txt"):
        (docs / name).write_text("Coffee is free.")
    if len(list(docs.glob("caf*"))) == 1:
        pytest.skip("this file system takes them for one name")
    report = Index.build(docs, out).report
    assert report.sources == 3 and "looks the same" in report.skipped[0].reason


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"ids": ["docs/parking.md", "typo"]}, "no source 'typo'"),
        ({"ids": [1]}, "Give source ids"),
        ({}, "either"),
        ({"where": {}}, "either"),
        ({"where": {"metadata": {}}}, "either"),
        ({"ids": "a", "where": {"id": "a"}}, "either"),
    ],
)
def test_a_doubtful_deletion_deletes_nothing(docs, out, arguments, message):
    with pytest.raises(InputError, match=message):
        Index.build(docs, out).delete(**arguments)
    assert len(Index.open(out)) == 2


def test_add_keeps_another_writers_work_and_needs_an_open_index(out):
    first, second = Index.build(Source("a", "One."), out), Index.open(out)
    first.add(Source("b", "Two."))
    second.add(Source("c", "Three."))
    assert sorted(texts(second)) == ["a", "b", "c"]
    second.close()
    with pytest.raises(StorageError, match="closed"):
        second.add([])
    shutil.rmtree(out)
    with pytest.raises(StorageError, match="no index in"):
        first.add([])


def test_a_generator_is_read_as_it_goes(work):
    def sources():
        for number in range(600):
            assert number - len(work.split) <= 256
            yield Source(str(number), f"Text {number}.", language="en")

    assert len(Index.build(sources())) == 600


def test_broken_unicode_in_a_source_is_named():
    with pytest.raises(InputError, match="Source 'a' is not valid Unicode"):
        Index.build(Source("a", "Half an emoji: \ud83d"))


CONTENTS = st.sampled_from(["", "Red fox.", "# Blue\nWhale song.", "# Red\nFox.\n# Blue\nWhale."])


@settings(max_examples=10, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(st.lists(st.dictionaries(st.sampled_from("abc"), CONTENTS), min_size=2, max_size=3))
def test_an_update_equals_a_new_build(states):
    with tempfile.TemporaryDirectory() as scratch:
        docs = Path(scratch, "docs")
        for files in states:
            shutil.rmtree(docs, ignore_errors=True)
            docs.mkdir()
            for name, content in files.items():
                (docs / f"{name}.md").write_text(content)
            updated = Index.build(docs, Path(scratch, "index"))
        assert updated.search("blue fox") == Index.build(docs).search("blue fox")
