"""Arguments that the pipeline refuses or mends."""

import pytest

from tests.snippets import numbered
from tts_rag import InputError, Pipeline, Source

WHEN = "When did the Orla bridge open?"
SOURCE = Source("a", "The Orla bridge opened in 1932.")


@pytest.mark.parametrize(
    ("question", "sources", "message"),
    [
        (" \n", [SOURCE], "question is empty"),
        ("Why? " * 1000, [SOURCE], "Cut it to 4,000"),
        (WHEN, [SOURCE, SOURCE], "Two sources have the id 'a'"),
        (WHEN, ["a text"], "Wrap each as Source"),
        (WHEN, numbered(*["text"] * 201), "over 200 sources"),
        (WHEN, [Source("a", "", title="x" * 4001)], "4,000 characters in its title"),
        (WHEN, None, "Give an index or sources"),
    ],
    ids=["empty", "long", "duplicate", "type", "many", "title", "none"],
)
def test_bad_input_names_the_cause(pipeline, question, sources, message):
    with pytest.raises(InputError, match=message):
        pipeline.answer(question, sources=sources)


def test_an_llm_judge_without_an_llm_is_refused():
    with pytest.raises(InputError, match="there is no LLM"):
        Pipeline(judge="llm")


@pytest.mark.parametrize(
    "part", [{"index": [SOURCE]}, {"judge": len}, {"rule": 3}, {"settings": {"top_k": 3}}]
)
def test_a_part_of_the_wrong_type_is_named_at_once(part):
    with pytest.raises(InputError, match=f"`{next(iter(part))}` is of the type"):
        Pipeline(**part)


def test_conditions_given_as_filter_are_not_taken_for_the_switch(pipeline):
    with pytest.raises(InputError, match="use `where`"):
        pipeline.answer(WHEN, sources=[SOURCE], filter={"language": "de"})
    assert not pipeline.answer(WHEN, sources=[SOURCE], filter=None).claims


def test_half_an_emoji_is_read_wherever_it_stands(pipeline):
    half = "\ud83d"
    source = Source(f"a{half}", f"{SOURCE.text} {half}", title=f"Orla {half}", language=f"en{half}")

    answer = pipeline.answer(f"{WHEN} {half}", sources=[source])

    assert (answer.text[:4], answer.verdicts[0].source_id) == ("1932", source.id)
