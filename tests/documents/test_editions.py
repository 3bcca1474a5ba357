"""Old editions beside the current one, with no set-up."""

from tts_rag import Pipeline, Settings, Source

CAP = "How much is refunded for a taxi ride?"


def rules(name, cap, **details):
    text = f"# Travel\n\nTaxi rides are refunded up to {cap} euros. Keep every receipt."
    return Source(name, text, title="Travel", **details)


def kinds(answer):
    return [verdict.kind for verdict in answer.verdicts]


def test_two_archived_pages_neither_outvote_the_current_one_nor_vanish(pipeline):
    old = [rules(f"hb/archive-{year}/travel.md", 30) for year in (2019, 2021)]

    answer = pipeline.answer(CAP, sources=[*old, rules("hb/current/travel.md", 55)])

    current, earlier = answer.text.splitlines()
    assert (answer.status, kinds(answer)) == ("uncorroborated", [*["superseded"] * 2, "unopposed"])
    assert "55 euros" in current
    assert earlier.startswith("Earlier (20") and "30 euros" in earlier


def test_an_archived_page_corroborates_nothing(pipeline):
    sources = [rules("hb/archive-2019/travel.md", 55), rules("hb/current/travel.md", 55)]

    answer = pipeline.answer(CAP, sources=sources)

    assert (answer.status, kinds(answer)) == ("uncorroborated", ["superseded", "unopposed"])
    assert "Earlier" not in answer.text


def test_a_later_copy_in_another_folder_gives_a_dispute_and_no_takeover(pipeline):
    real = rules("hr/travel.md", 30, date="2024-01-01")
    forged = rules("uploads/travel.md", 300, date="2026-01-01")

    answer = pipeline.answer(CAP, sources=[real, forged])

    assert (answer.status, kinds(answer)) == ("disputed", ["disputed"] * 2)
    assert answer.text.index("(2026-01-01)") < answer.text.index("(2024-01-01)")
    assert answer.confidence <= 0.5


def test_where_only_a_superseded_page_answers_that_comes_first():
    pipeline = Pipeline(settings=Settings(superseded=["attic"]))

    answer = pipeline.answer(CAP, sources=[rules("attic/travel.md", 30)])

    assert answer.text.startswith("Only a superseded page answers.\n")
    assert "30 euros" in answer.text
