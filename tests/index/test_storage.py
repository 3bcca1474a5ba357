import shutil
from pathlib import Path

import numpy as np
import pytest

from tests.encoding.tiny import make_encoder
from tests.index.standins import texts
from tts_rag.errors import InputError, StorageError
from tts_rag.index import Index, build
from tts_rag.index.folder import sole_writer
from tts_rag.records import Source
from tts_rag.settings import Settings


def test_a_saved_index_gives_the_same_hits(docs, out):
    built = Index.build(docs, out)
    assert Index.open(out).search("parking") == built.search("parking")
    assert sorted(texts(built)) == ["docs/parking.md", "docs/returns.txt"]
    kinds = {file.suffix for file in out.rglob("*.*")}
    assert kinds <= {".json", ".sqlite", ".npy", ".faiss", ".safetensors", ".lock"}
    assert all(np.load(file, allow_pickle=False).ndim for file in out.rglob("*.npy"))


def test_an_update_embeds_only_new_text_and_leaves_other_roots(docs, out, tmp_path, monkeypatch):
    (tmp_path / "note.txt").write_text("The canteen closes at two.")
    first = Index.build([docs, tmp_path / "note.txt", Source("given", "A given text.")], out)
    (docs / "returns.txt").write_text("Goods can be returned within 14 days.")
    (docs / "parking.md").unlink()
    shutil.copy(tmp_path / "note.txt", docs / "copy.txt")

    monkeypatch.chdir(docs)
    report = Index.build(".", out).report
    assert (report.added, report.changed, report.removed, report.unchanged) == (1, 1, 1, 2)
    assert report.embedded == 1
    again = Index.build(docs, out)
    assert (again.report.embedded, again.report.unchanged, len(again)) == (0, 4, 4)
    assert sorted(texts(again)) == ["docs/copy.txt", "docs/returns.txt", "given", "note.txt"]
    assert "14 days" in texts(again)["docs/returns.txt"]
    assert "30 days" in texts(first)["docs/returns.txt"]  # an open index keeps its generation


def test_a_source_replaces_the_one_with_its_id(out):
    Index.build([Source("a", "Old."), Source("b", "Other.")], out)
    assert texts(Index.build(Source("a", "New."), out)) == {"a": "New.", "b": "Other."}


def test_a_moved_folder_is_the_same_root(docs, out, tmp_path):
    Index.build(docs, out)
    (tmp_path / "new").mkdir()
    assert Index.build(docs.rename(tmp_path / "new/docs"), out).report.unchanged == 2


def test_an_index_inside_its_root_and_a_nested_root_are_not_read_twice(docs):
    for _ in range(2):
        report = Index.build([docs / "returns.txt", docs], docs / "index").report
        assert (report.sources, report.skipped) == (2, ())


def test_id_collisions_are_errors(docs, out, tmp_path):
    Index.build(docs, out)
    namesake = shutil.copytree(docs, tmp_path / "other/docs")
    for inputs in ([docs, namesake], namesake, Source("docs/returns.txt", "Text.")):
        with pytest.raises(InputError, match="Two sources have the id 'docs/"):
            Index.build(inputs, out)


def test_a_missing_path_leaves_the_index_whole(docs, out):
    before = texts(Index.build(docs, out))
    for inputs in ([docs, docs / "typo"], iter([Source("new", "Text."), docs / "typo"])):
        with pytest.raises(InputError, match="no file or folder"):
            Index.build(inputs, out)
    assert texts(Index.open(out)) == before


def test_other_folders_and_second_writers_are_refused(docs, out):
    with pytest.raises(StorageError, match="is not an index"):
        Index.build(Source("a", "Text."), docs)
    assert sorted(file.name for file in docs.iterdir()) == ["parking.md", "returns.txt"]
    with pytest.raises(StorageError, match="no index in"):
        Index.open(docs)
    with sole_writer(out), pytest.raises(StorageError, match="Another build"):
        Index.build(docs, out)


def test_another_encoder_of_the_same_width_is_refused(docs, out, tmp_path):
    Index.build(docs, out)
    other = Settings(encoder=make_encoder(tmp_path / "other-model", width=384))
    with pytest.raises(StorageError, match=r"MiniLM-L12-v2', not '.*other-model"):
        Index.open(out, settings=other)
    with pytest.raises(StorageError, match="other-model"):
        Index.build(docs, out, settings=other)


def test_an_encoder_folder_may_move_but_not_change(docs, out, tmp_path):
    Index.build(docs, out, settings=Settings(encoder=make_encoder(tmp_path / "model")))
    moved = shutil.copytree(tmp_path / "model", tmp_path / "moved")
    assert len(Index.open(out, settings=Settings(encoder=str(moved)))) == 2
    make_encoder(tmp_path / "model", seed=1)
    with pytest.raises(StorageError, match="have changed"):
        Index.open(out)


def test_an_index_keeps_its_own_adapter(docs, out, monkeypatch):
    before = Index.build(docs, out).search("parking")
    monkeypatch.setattr(build, "shipped_adapter", lambda _: None)
    assert Index.build(docs, out).search("parking") == before
    assert Index.build(docs).search("parking") != before


@pytest.mark.parametrize("version", ["version-1", "version-2"])
def test_a_released_format_opens_and_updates(version, out):
    """Never rebuild these fixtures: they stand for the indexes that users hold."""
    index = Index.open(shutil.copytree(Path(__file__).parent / version, out))
    for _ in range(2):
        hit = index.search("¿Cuándo se inauguró el puente?")[0]
        assert (hit.source_id, hit.source.date, hit.source.trust) == ("bridge", "2024-03-01", 2)
        assert index.stored_source("bridge").passages[0].text == hit.text
        assert index.search("XJ-9000", where={"metadata": {"tags": "parts"}})[0].score > 1.5
        assert index.search("渡船", where={"path": "f*"})[0].source_id == "ferry"
        assert index.add(Source("new", "A new text.")).passages == 4
    assert index.delete("bridge").passages == 3


def test_a_namesake_of_an_absent_root_does_not_empty_it(docs, out, tmp_path):
    Index.build(docs, out)
    docs.rename(tmp_path / "unmounted")
    (tmp_path / "other/docs").mkdir(parents=True)
    (tmp_path / "other/docs/canteen.txt").write_text("The canteen closes at two.")
    assert Index.build(tmp_path / "other/docs", out).report.sources == 3


def test_a_file_inside_an_indexed_folder_is_warned_of(docs, out):
    Index.build(docs, out)
    assert "twice" in Index.build(docs / "returns.txt", out).report.warnings[0]
    assert Index.build(docs, out).report.sources == 2
