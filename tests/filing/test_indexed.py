"""Editions in an index, and in its report."""

from tts_rag import Index, Settings

FILES = {
    "archive-2019/taxi.md": "# Taxis\n\nRides are refunded up to 30 euros.",
    "current/taxi.md": "# Taxis\n\nRides are refunded up to 55 euros.",
    "current/desks.md": "---\ndate: 2025-03-01\n---\n# Desks\n\nBook a desk a week ahead.",
}


def test_an_index_knows_its_editions_and_follows_its_updates(tmp_path):
    for name, text in FILES.items():
        (tmp_path / "hb" / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / "hb" / name).write_text(text, "utf-8")

    with Index.build(tmp_path / "hb") as index:
        report, editions = index.report, index.editions(Settings())

        assert (report.dated, report.undated, report.superseded) == (2, 1, 1)
        assert editions.of("hb/archive-2019/taxi.md").current == ("hb/current/taxi.md",)
        assert index.editions(Settings(top_k=3)) is editions
        assert index.delete("hb/current/taxi.md").superseded == 0
        assert index.editions(Settings()).of("hb/archive-2019/taxi.md") is None
