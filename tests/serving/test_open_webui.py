"""Row E7. The prompts have the form of Open WebUI's, in fewer words."""

import json

import pytest

from tests.fake_llm import Completion, FakeLLM
from tests.serving.running import QUESTION, running, user
from tts_rag import Pipeline

HISTORY = f"### Chat History:\n<chat_history>\nUSER: {QUESTION}\nASSISTANT: 1932\n</chat_history>"
TITLE = f'### Task:\nMake a title.\n### Output:\nJSON format: {{ "title": "..." }}\n{HISTORY}'
FILES = """### Task:
Respond to the user query from the context, citing as [id] (e.g., <source id="1">).

<context>
<source id="1" name="record.pdf">It opened in 1932.</source>
<source id="2" name="blog.txt">It opened in 1957.</source>
<source id="1" name="record.pdf">It is 412 m long.</source>
</context>
"""


def test_a_job_is_one_plain_call_to_the_llm():
    messages = [{"role": "developer", "content": "Be brief."}, user(TITLE)]
    with (
        FakeLLM(every=Completion('{"title": "Orla', "length")) as llm,
        Pipeline(llm=llm.url) as pipeline,
        running(pipeline) as served,
    ):
        reply = served.sdk.chat.completions.create(model="x", messages=messages, max_tokens=30)

    [call], [choice] = llm.calls, reply.choices
    assert call.body["messages"] == [{"role": "system", "content": "Be brief."}, user(TITLE)]
    assert (choice.message.content, choice.finish_reason) == ('{"title": "Orla', "length")
    assert reply.tts_rag is None and reply.usage.prompt_tokens > 0


@pytest.mark.parametrize(
    ("job", "reply"),
    [
        (TITLE, {"title": QUESTION}),
        (TITLE.replace("1932", FILES), {"title": QUESTION}),
        (TITLE.replace('"title"', '"tags"'), {"tags": []}),
        (TITLE.replace('"title"', '"follow_ups"'), {"follow_ups": []}),
    ],
    ids=["title", "quoting files", "tags", "follow-ups"],
)
def test_without_an_llm_a_job_gets_its_json_and_no_search(endpoint, job, reply):
    assert json.loads(endpoint.chat(job).json()["choices"][0]["message"]["content"]) == reply
    assert endpoint.pipeline.calls == []


@pytest.mark.parametrize(
    "messages",
    [
        [user(f"{FILES}\n{QUESTION}")],
        [user(f"{FILES}\n<user_query>\n{QUESTION}\n</user_query>\n\n{QUESTION}")],
        [{"role": "system", "content": f"Be brief.\n{FILES}"}, user(QUESTION)],
    ],
    ids=["after", "tagged", "system"],
)
def test_the_prompt_for_attached_files_is_a_question_on_them(endpoint, messages):
    assert endpoint.chat(messages=messages).is_success

    [call] = endpoint.pipeline.calls
    assert call["question"] == QUESTION
    assert {source.id: source.text for source in call["sources"]} == {
        "record.pdf #1": "It opened in 1932.\n\nIt is 412 m long.",
        "blog.txt #2": "It opened in 1957.",
    }


def test_an_empty_context_leaves_the_question_to_the_index(endpoint):
    endpoint.chat(f"### Task:\nRespond.\n<context>\n\n</context>\n{QUESTION}")

    assert [(c["question"], c["sources"]) for c in endpoint.pipeline.calls] == [(QUESTION, None)]


def test_a_flood_of_chunks_is_413(endpoint):
    flood = FILES.replace("</context>", '<source id="1">a</source>' * 5_000 + "</context>")

    assert endpoint.chat(flood + QUESTION).status_code == 413
