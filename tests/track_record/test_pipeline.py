from dataclasses import replace

import pytest

from tests.evaluation.scripted import QUESTION
from tests.track_record.helpers import sources
from tts_rag import InputError, Pipeline, Settings, Source
from tts_rag.track_record.store import TrackRecord

pytestmark = pytest.mark.usefixtures("scripted")

FALSE_MAJORITY = sources(origins="a", liars="xy")


def recording(path):
    return Pipeline(settings=Settings(track_record=path))


def kept(result):
    return {verdict.source_id[0] for verdict in result.verdicts if verdict.kept}


def test_questions_alone_teach_it_to_resist_a_false_majority(tmp_path):
    path = tmp_path / "record.sqlite"
    assert kept(Pipeline().answer(QUESTION, sources=FALSE_MAJORITY)) == {"x", "y"}
    for n, pair in enumerate(["ab", "cd", "ac", "bd", "ad", "bc"] * 2):
        for liar, year in (("x", 1900 + n), ("y", 1915 + n)):
            recording(path).select(QUESTION, sources=sources(year, pair, year + 50, liar))

    answer = recording(path).answer(QUESTION, sources=FALSE_MAJORITY)

    reasons = {verdict.source_id[0]: verdict.reason for verdict in answer.verdicts}
    assert kept(answer) == {"a"}
    assert "1932" in answer.text
    assert "outvoted on 12 of 12 earlier facts" in reasons["x"]
    assert not any(word in path.read_bytes() for word in (b"Orla", b"opened", b"1957"))


def test_asking_again_changes_neither_the_answer_nor_the_count(path):
    first, *_, last = (recording(path).answer(QUESTION, sources=FALSE_MAJORITY) for _ in range(3))

    assert first.verdicts == last.verdicts
    assert len({entry.fact for entry in TrackRecord(path).read().entries}) == 24 + 1


@pytest.mark.parametrize(
    "given", [sources(), sources(origins="", liars="x")], ids=["outvoted anyway", "unopposed"]
)
def test_a_record_that_decides_nothing_leaves_no_trace(path, given):
    plain = Pipeline().answer(QUESTION, sources=given)

    assert recording(path).answer(QUESTION, sources=given) == plain


def test_a_lowered_source_no_longer_drowns_out_a_faint_reading(path, scripted, monkeypatch):
    def draft(question, groups, journal, plain=scripted.draft):
        drafts = zip(groups, plain(question, groups, journal), strict=True)
        return [[marked(claim, excerpt) for claim in claims] for (excerpt,), claims in drafts]

    def marked(claim, excerpt):
        chance = 0.2 if claim.value == "1932" else 0.9
        return replace(claim, confidence=chance, extracted=True, quote=excerpt.passages[0])

    monkeypatch.setattr(scripted, "draft", draft)

    assert kept(Pipeline().select(QUESTION, sources=sources(origins="a"))) == {"x"}
    assert kept(recording(path).select(QUESTION, sources=sources(origins="a"))) == {"a"}


def test_the_users_trust_outranks_the_record(path):
    given = sources(origins="a", x={"trust": 2})

    assert kept(recording(path).answer(QUESTION, sources=given)) == {"x"}


@pytest.mark.parametrize(
    "given",
    [
        sources(liars=""),
        [replace(each, origin="one site") for each in sources()],
        [Source(str(n), each.text) for n, each in enumerate(sources())],
        [Source(f"document {n}", each.text) for n, each in enumerate(sources())],
        sources(a={"date": "2020"}, b={"date": "2020"}, x={"date": "2024"}),
    ],
    ids=["unopposed", "one origin", "numbered", "a framework's", "the first to know"],
)
def test_what_is_no_contest_between_named_origins_is_not_recorded(tmp_path, given):
    recording(tmp_path / "record").answer(QUESTION, sources=given)

    assert TrackRecord(tmp_path / "record").read().entries == []


def test_a_copy_is_no_peer(tmp_path):
    given = sources()
    copy = replace(given[0], id="mirror/page", origin="mirror")

    recording(tmp_path / "record").answer(QUESTION, sources=[*given, copy])

    assert {e.origin for e in TrackRecord(tmp_path / "record").read().entries} == {"a", "b", "x"}


def test_a_file_that_fails_later_costs_a_warning_and_no_answer(path):
    pipeline = recording(path)
    path.write_text("Overwritten.")

    answer = pipeline.answer(QUESTION, sources=sources())

    assert "1932" in answer.text
    assert "record.sqlite: file is not a database" in answer.warnings[0]


def test_feedback_breaks_a_tie_and_the_latest_word_stands(tmp_path):
    pipeline, tie = recording(tmp_path / "record"), sources(origins="a")
    assert kept(pipeline.answer(QUESTION, sources=tie)) == {"a", "x"}

    pipeline.feedback("x/1932", "Out-of-date")
    answer = pipeline.answer(QUESTION, sources=tie)
    assert kept(answer) == {"a"}
    assert any("marked out of date" in verdict.reason for verdict in answer.verdicts)

    pipeline.feedback(tie[1], "right")
    assert kept(pipeline.answer(QUESTION, sources=tie)) == {"a", "x"}


@pytest.mark.parametrize(
    ("source", "label", "message"),
    [("x", "bad", "Say 'right', 'wrong'"), (" ", "wrong", "is empty"), (7, "wrong", "not text")],
)
def test_bad_feedback_is_refused(path, source, label, message):
    with pytest.raises(InputError, match=message):
        recording(path).feedback(source, label)


def test_feedback_without_a_record_names_the_setting():
    with pytest.raises(InputError, match="Set `track_record`"):
        Pipeline().feedback("x", "wrong")


def test_a_mark_on_a_numbered_row_does_not_fall_on_a_request_s_source_of_that_number(path):
    numbered = [
        replace(each, id=n, origin=n) for n, each in zip("12", sources(origins="a"), strict=True)
    ]
    TrackRecord(path).add_feedback("2", "2", "wrong")

    assert recording(path).answer(QUESTION, sources=numbered).status == "disputed"
