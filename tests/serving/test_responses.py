import openai
import pytest
from openai.types.responses import Response, ResponseStreamEvent
from pydantic import TypeAdapter

from tests.serving.running import ANSWER, QUESTION, events, user
from tts_rag import Message


def test_a_response_is_the_chat_answer_in_another_shape(endpoint):
    response = endpoint.sdk.responses.create(model="tts-rag", input=QUESTION)

    Response.model_validate(response.to_dict())
    assert response.output_text == endpoint.chat().json()["choices"][0]["message"]["content"]
    assert (response.status, response.usage.total_tokens) == ("completed", 120)
    assert response.tts_rag == ANSWER.to_dict()


def test_the_stream_helper_assembles_the_same_response(endpoint):
    with endpoint.sdk.responses.stream(model="tts-rag", input=QUESTION) as stream:
        deltas = [event.delta for event in stream if event.type == "response.output_text.delta"]
        response = stream.get_final_response()

    assert "".join(deltas) == response.output_text
    assert response.output_text.startswith(ANSWER.text)
    assert len(response.output[0].content[0].annotations) == 2


def test_every_event_is_as_the_sdk_defines_it(endpoint):
    sent = events(endpoint.http.post("/v1/responses", json={"input": QUESTION, "stream": True}))

    read = TypeAdapter(list[ResponseStreamEvent]).validate_python(sent)

    assert [event.sequence_number for event in read] == list(range(len(read)))
    assert (read[0].type, read[-1].type) == ("response.created", "response.completed")


def test_an_earlier_output_can_be_sent_back_as_input(endpoint):
    first = endpoint.sdk.responses.create(model="tts-rag", input=QUESTION)
    follow_up = user([{"type": "input_text", "text": "Who built it?"}])
    items = [user(QUESTION), *first.output, {"type": "item_reference", "id": "x"}, follow_up]

    endpoint.sdk.responses.create(model="tts-rag", instructions="Be brief.", input=items)

    call = endpoint.pipeline.calls[1]
    assert call["question"] == "Who built it?"
    assert call["history"][1:] == (Message("user", QUESTION), Message("assistant", ANSWER.text))


@pytest.mark.parametrize(
    ("fields", "words"),
    [
        ({"previous_response_id": "resp_1"}, "Send the earlier turns"),
        ({"text": {"format": {"type": "json_object"}}}, "text.format"),
        ({"input": []}, "`input` is wrong"),
    ],
)
def test_what_cannot_be_honoured_is_refused_by_name(endpoint, fields, words):
    with pytest.raises(openai.BadRequestError, match=words):
        endpoint.sdk.responses.create(**{"model": "tts-rag", "input": QUESTION, **fields})
