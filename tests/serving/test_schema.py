"""Requests generated from the endpoint's own OpenAPI schema, valid and not, bring no 500."""

import pytest
import schemathesis
from hypothesis import HealthCheck, given, settings


@pytest.mark.parametrize("mode", list(schemathesis.GenerationMode), ids=lambda mode: mode.value)
@pytest.mark.parametrize("path", ["/v1/chat/completions", "/v1/responses", "/v1/select"])
def test_no_generated_request_brings_a_500(endpoint, path, mode):
    schema = schemathesis.openapi.from_dict(endpoint.http.get("/openapi.json").json())
    statuses = set()

    @given(schema[path]["POST"].as_strategy(generation_mode=mode))
    @settings(max_examples=40, suppress_health_check=list(HealthCheck))
    def check(case):
        response = case.call(base_url=endpoint.url)
        statuses.add(response.status_code)
        assert response.status_code < 500, response.text
        assert response.status_code == 200 or "message" in response.json()["error"]

    check()
    assert (200 if mode == schemathesis.GenerationMode.POSITIVE else 400) in statuses
