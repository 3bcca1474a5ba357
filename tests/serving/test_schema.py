"""Requests generated from the endpoint's own OpenAPI schema, valid and not, bring no 500."""

import pytest
import schemathesis
from hypothesis import HealthCheck, given, settings
from schemathesis import GenerationMode

from tests.serving.running import QUESTION

PATHS = ["/v1/chat/completions", "/v1/responses", "/v1/select"]


def statuses_of_generated(served, path, mode, examples, change=lambda body: None):
    schema = schemathesis.openapi.from_dict(served.http.get("/openapi.json").json())
    statuses = set()

    @given(schema[path]["POST"].as_strategy(generation_mode=mode))
    @settings(max_examples=examples, suppress_health_check=list(HealthCheck))
    def check(case):
        change(case.body)
        response = case.call(served.url, headers={"Authorization": "Bearer wide"}, timeout=600)
        statuses.add(response.status_code)
        assert response.status_code < 500, response.text
        assert response.status_code == 200 or "message" in response.json()["error"]

    check()
    return statuses


def past_the_first_checks(body):
    """What fits the schema is mostly refused for its sense, such as a chat with no question."""
    body.update(question=QUESTION, input=QUESTION, where=None)
    body["messages"] = [{"role": "user", "content": QUESTION}]
    for source in body.get("sources") or ():
        if isinstance(source, dict):
            source.update(date=None, id=None)


@pytest.mark.parametrize("mode", list(GenerationMode), ids=lambda mode: mode.value)
@pytest.mark.parametrize("path", PATHS)
def test_no_generated_request_brings_a_500(endpoint, path, mode):
    statuses = statuses_of_generated(endpoint, path, mode, examples=15)

    assert statuses & {200, 400}


@pytest.mark.parametrize("path", PATHS)
def test_nor_do_generated_fields_beside_a_real_question(endpoint, path):
    mode = GenerationMode.POSITIVE

    assert 200 in statuses_of_generated(endpoint, path, mode, 10, past_the_first_checks)


def test_nor_does_a_generated_request_for_a_document(endpoint):
    assert 404 in statuses_of_generated(endpoint, "/v1/document", GenerationMode.POSITIVE, 10)


def test_nor_do_generated_questions_and_sources_on_the_real_pipeline(real):
    def with_its_own_question(body):
        question = body["question"].strip() or QUESTION
        past_the_first_checks(body)
        body["question"] = question

    mode = GenerationMode.POSITIVE

    assert 200 in statuses_of_generated(real, "/v1/select", mode, 10, with_its_own_question)
