"""Neither a link nor a row's own id moves a document past a filter or under another's trust."""

import json

import pytest

from tts_rag import Index, Settings
from tts_rag.filing.trust import with_trust

pytestmark = pytest.mark.usefixtures("work")


def write(path, text):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text)


def rows(*ids):
    return "\n".join(json.dumps({"id": id, "text": f"Row {n}."}) for n, id in enumerate(ids))


def found(index, where=None):
    return sorted(hit.source_id for hit in index.search("pay", 100, where=where))


@pytest.mark.parametrize("target", ["hr", "hr/pay.md"])
def test_a_linked_file_keeps_its_real_path(docs, target):
    write(docs / "hr/pay.md", "The pay is 9,100 euros.")
    (docs / f"all{target[6:]}").symlink_to(target)
    others = ["docs/parking.md", "docs/returns.txt"]
    index = Index.build(docs)
    assert found(index) == ["docs/hr/pay.md", *others]
    assert found(index, {"not": {"path": "docs/hr"}}) == others
    assert found(Index.build(docs, settings=Settings(exclude=["hr/"]))) == others


def test_a_link_out_of_the_root_is_followed_named_and_kept_while_it_is_away(docs, out, tmp_path):
    write(tmp_path / "share/pay.md", "The pay is 9,100 euros.")
    (docs / "team").symlink_to(tmp_path / "share")
    (warning,) = Index.build(docs, out).report.warnings
    assert f"{docs / 'team'} leads out of" in warning
    (tmp_path / "share").rename(tmp_path / "away")
    for _ in ("gone", "an empty mount point"):
        index = Index.build(docs, out)
        assert "docs/team/pay.md" in found(index)
        assert "keeps its earlier text" in index.report.warnings[-1]
        (tmp_path / "share").mkdir(exist_ok=True)
    (docs / "team").unlink()
    assert "docs/team/pay.md" not in found(Index.build(docs, out))


def test_a_row_is_filtered_by_its_file_and_its_id_can_only_keep_it_out(docs):
    write(docs / "web/r.jsonl", rows("docs/public/new"))
    index = Index.build(docs)
    assert found(index, {"path": "docs/web"}) == ["docs/public/new"]
    assert found(index, {"path": "docs/public"}) == []
    assert found(index, {"not": {"not": {"path": "docs/public"}}}) == []
    assert "docs/public/new" not in found(index, {"not": {"path": "docs/public"}})


@pytest.mark.parametrize(
    ("patterns", "trust"),
    [
        ({"docs/public": 3}, 1),
        ({"docs/web": 2, "docs/public": 3}, 2),
        ({"docs/web": 0.5}, 0.5),
        ({"docs/web": 2, "docs/public/new": 0}, 0),
    ],
)
def test_a_row_has_its_files_trust_and_its_id_can_only_lower_it(docs, patterns, trust):
    write(docs / "web/r.jsonl", rows("docs/public/new"))
    (hit,) = Index.build(docs).search("row", where={"path": "docs/web"})
    assert with_trust(hit.source, patterns).trust == trust


def test_rows_whose_ids_are_taken_are_renamed_and_all_kept(docs, out):
    write(docs / "a.jsonl", rows("x", "x", "docs/returns.txt"))
    write(docs / "b.jsonl", rows("x"))
    ids = ["docs/a.jsonl#docs/returns.txt", "docs/a.jsonl#x", "docs/b.jsonl#x"]
    ids += ["docs/parking.md", "docs/returns.txt", "x"]
    for _ in ("built", "updated"):
        index = Index.build(docs, out)
        assert found(index) == ids
        assert "ids now start with docs/b.jsonl#" in " ".join(index.report.warnings)
    (docs / "a.jsonl").unlink()
    assert len(found(Index.build(docs, out))) == 3


def test_a_newcomer_does_not_take_the_id_of_an_indexed_row(docs, out):
    write(docs / "b.jsonl", rows("secret"))
    Index.build(docs, out)
    for others in ((), ("more",)):
        write(docs / "a.jsonl", rows("secret", *others))
        index = Index.build(docs, out)
        assert found(index, {"id": "secret", "path": "docs/b.jsonl"}) == ["secret"]
        assert "ids now start with docs/a.jsonl#" in index.report.warnings[0]
    (docs / "b.jsonl").unlink()
    write(docs / "a.jsonl", rows("secret"))
    assert found(Index.build(docs, out), {"path": "docs/a.jsonl"}) == ["secret"]


def test_a_renamed_row_is_still_kept_out_and_distrusted_by_its_own_id(docs):
    for name in "ab":
        write(docs / f"{name}.jsonl", rows("secret"))
    index = Index.build(docs)
    many = {"path": ["secret", *"abcdefgh"]}
    for where in ({"id": "secret"}, {"origin": "secret"}, {"path": "secret"}, many):
        assert found(index, {"not": where}) == ["docs/parking.md", "docs/returns.txt"]
        assert "docs/b.jsonl#secret" not in found(index, where)
    (hit,) = index.search("row", where={"path": "docs/b.jsonl"})
    assert [with_trust(hit.source, {"secret": trust}).trust for trust in (0, 3)] == [0, 1]


def test_a_link_does_not_rename_a_root_that_was_indexed_before(docs, out, tmp_path):
    write(tmp_path / "hr/pay.md", "The pay is 9,100 euros.")
    (docs / "x").symlink_to(tmp_path / "hr")
    ids = found(Index.build([docs, tmp_path / "hr"], out))
    assert found(Index.build(docs, out)) == ids
    assert ids == ["docs/parking.md", "docs/returns.txt", "hr/pay.md"]


def test_a_root_that_was_indexed_before_is_read_as_part_of_the_folder_around_it(docs, out):
    write(docs / "hr/pay.md", "The pay is 9,100 euros.")
    Index.build(docs / "hr", out)
    assert found(Index.build(docs, out)) == found(Index.build(docs))
