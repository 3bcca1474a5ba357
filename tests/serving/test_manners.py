"""Small talk and title jobs. No wording here is among the examples that the server has."""

import json

import pytest

from tests.serving.running import QUESTION, user

TRANSCRIPT = f"User: {QUESTION}\nAI: 1932"
EARLIER = [user(QUESTION), {"role": "assistant", "content": "1932 [1]"}]


def system(content):
    return {"role": "system", "content": content}


def reply_to(endpoint, *messages, **fields):
    return endpoint.chat(messages=messages, **fields).json()["choices"][0]["message"]["content"]


@pytest.mark.parametrize(
    ("message", "start"),
    [
        ("Hi!", "Hello!"),
        ("Hello there 👋", "Hello!"),
        ("Perfect, thank you so much!", "You're welcome."),
        ("Vielen Dank!", "Gern geschehen."),
        ("どうもありがとうございました。", "どういたしまして。"),
        ("Dziękuję bardzo", "You're welcome."),
        ("OK, bye.", "I am here"),
    ],
)
def test_small_talk_gets_a_short_reply_and_no_search(endpoint, message, start):
    assert reply_to(endpoint, *EARLIER, user(message)).startswith(start)
    assert endpoint.pipeline.calls == []


@pytest.mark.parametrize(
    "messages",
    [
        [user(f"Suggest a heading of at most six words for the conversation.\n\n{TRANSCRIPT}")],
        [user(f"{TRANSCRIPT}\n\nPlease name this chat. Output nothing else.")],
        [user(f"Gib dieser Unterhaltung einen kurzen Titel.\nNutzer: {QUESTION}\nKI: 1932")],
        [*EARLIER, user("Now sum up our conversation in a four-word title, without quotes.")],
        [system("Your job is to give the user's conversation a short title."), user(QUESTION)],
        [system(f"Produce a brief title for this chat.\n{TRANSCRIPT}")],
        [user(f"Title the conversation below.\n{TRANSCRIPT}{' and so on' * 500}")],
        [user(f"Suggest a name for this thread.\n{TRANSCRIPT}")],
    ],
    ids=["before", "after", "German", "history", "system", "system alone", "long", "far wording"],
)
def test_a_title_job_gets_a_title(endpoint, messages):
    assert reply_to(endpoint, *messages) == QUESTION
    assert endpoint.pipeline.calls == []


def test_a_title_comes_as_json_if_that_is_asked_for(endpoint):
    job = user(f"Title this conversation.\n{TRANSCRIPT}")

    reply = reply_to(endpoint, job, response_format={"type": "json_object"})

    assert json.loads(reply) == {"title": QUESTION}


@pytest.mark.parametrize(
    "question",
    [
        "Hi, where do I park?",
        "Thanks! And lunch?",
        "Thanksgiving",
        "welcome pack",
        "Wann?",
        "How do I change the title of a chat in Teams?",
        "What job title should I put in my signature?",
        "Summarise the conversation with the auditors in March.",
    ],
)
def test_a_question_that_resembles_them_is_answered(endpoint, question):
    endpoint.chat(messages=[system("You are a concise assistant in a chat."), user(question)])

    assert [call["question"] for call in endpoint.pipeline.calls] == [question]


def test_a_real_question_after_the_word_task_is_answered(endpoint):
    endpoint.chat(f"### Task:\n{QUESTION}")

    assert [call["question"] for call in endpoint.pipeline.calls] == [QUESTION]
