"""The evidence page, in a real Chromium."""

import threading
from dataclasses import replace

import pytest
from playwright.sync_api import expect

from tests.serving.browser import CHROMIUM, chromium
from tests.serving.running import ANSWER, QUESTION, SOURCES, running, wait_until
from tts_rag import Citation, Claim, LLMError, Verdict
from tts_rag.records import Kind, Stance

pytestmark = pytest.mark.skipif(not CHROMIUM, reason="Chromium is not on the PATH; install it.")
expect.set_options(timeout=60_000)

FOOLED = replace(ANSWER, text="1957 [1]", citations=(Citation(1, "blog", "opened in 1957"),))
LOWEST_CONTRAST = """() => {
  const light = (colour) => {
    const [r, g, b] = colour.match(/[\\d.]+/g).map((c) => ((c / 255 + 0.055) / 1.055) ** 2.4);
    return 0.2126 * r + 0.7152 * g + 0.0722 * b + 0.05;
  };
  const behind = (node) => {
    const colour = getComputedStyle(node).backgroundColor;
    return colour === "rgba(0, 0, 0, 0)" ? behind(node.parentElement) : colour;
  };
  const ratios = [...document.querySelectorAll("main *")]
    .filter((node) => node.innerText && node.checkVisibility())
    .map((node) => light(getComputedStyle(node).color) / light(behind(node)));
  return Math.min(...ratios.map((ratio) => Math.max(ratio, 1 / ratio)));
}"""


@pytest.fixture(scope="module")
def browser():
    with chromium() as started:
        yield started


@pytest.fixture
def page(browser, endpoint):
    """Fails the test on a script error, a breach of the policy or a request to another host."""
    faults, addresses = [], []
    with browser.new_context(viewport={"width": 1280, "height": 800}) as context:
        context.set_default_timeout(60_000)
        page = context.new_page()
        page.on("pageerror", lambda error: faults.append(error.message))
        page.on("console", lambda line: faults.append(line.text))
        page.on("request", lambda request: addresses.append(request.url))
        page.goto(endpoint.url)
        yield page
    assert [fault for fault in faults if not fault.startswith("Failed to load resource")] == []
    assert all(address.startswith("http://127.0.0.1:") for address in addresses)


def ask(page, question=QUESTION):
    page.get_by_label("Question").fill(question)
    page.keyboard.press("Enter")
    expect(page.get_by_role("button", name="Stop")).to_be_hidden()


def one_source(endpoint, text, **source):
    name = source.setdefault("id", "a")
    endpoint.pipeline.sources = [{"text": f"… {text} …", **source}]
    endpoint.pipeline.result = replace(
        ANSWER,
        text=f"{text} [1]",
        citations=(Citation(1, name, text),),
        claims=(Claim(text, {name: Stance.SUPPORT}),),
        verdicts=(Verdict(name, True, None, Kind.UNOPPOSED, text),),
        warnings=(text,),
    )


def test_the_keyboard_alone_leads_from_a_question_to_a_marked_quote(page):
    expect(page.get_by_label("Question")).to_be_focused()
    page.keyboard.type(f"{QUESTION}\n")
    expect(page.locator("#unfiltered .about")).not_to_be_empty()

    marker = page.locator("#filtered").get_by_role("link", name="Citation 1: Town archive")
    for _ in range(5):  # past the button and the three choices
        page.keyboard.press("Tab")
    expect(marker).to_be_focused()
    page.keyboard.press("Enter")
    expect(page.locator("mark:focus")).to_have_text("the Orla bridge opened in 1932")
    expect(page.locator("blockquote:has(:focus)")).to_have_text(SOURCES[0]["text"])
    page.keyboard.press("/")
    expect(page.get_by_label("Question")).to_be_focused()


def test_it_shows_stances_scores_reasons_and_the_unfiltered_answer_beside(page, endpoint):
    endpoint.pipeline.unfiltered = FOOLED

    ask(page)

    filtered, unfiltered = page.locator("#filtered"), page.locator("#unfiltered")
    expect(filtered.locator(".badge")).to_have_text("corroborated")
    expect(filtered.locator(".text")).to_have_text(
        "The bridge opened in 1932 1. There was a parade 2."
    )
    expect(unfiltered).to_contain_text("1957")
    expect(unfiltered).to_contain_text("It cites 1 source that the filter dropped.")
    assert filtered.bounding_box()["y"] == unfiltered.bounding_box()["y"]
    expect(page.locator(".source.dropped .reason")).to_have_text(ANSWER.verdicts[1].reason)
    expect(page.get_by_role("row", name="blog contradicts −1.00")).to_be_visible()
    expect(page.get_by_role("row", name="archive supports +0.50")).to_be_visible()


def test_a_document_s_text_stays_text(page, endpoint):
    markup = "<img src=x onerror=alert(1)><b id=made>&amp;</b><script>alert(1)</script>"
    one_source(endpoint, markup, id=markup, title=markup, url="javascript:alert(1)")

    ask(page, markup)

    expect(page.locator("mark")).to_have_text("&<script>alert(1)</script>")
    for place in (".reason", "h3", "tbody th", "#grid li span", "#filtered .warning"):
        expect(page.locator(place)).to_have_text(markup)
    expect(page.locator("main :is(img, script, #made, a:not([href^='#']))")).to_have_count(0)
    assert "script-src 'self'" in endpoint.http.get("/").headers["content-security-policy"]


def test_a_superseded_source_is_shown_with_its_quote_free_of_markup(page, endpoint):
    one_source(endpoint, r"It **opened** in [1932](/history)\.")
    verdict = Verdict("a", False, None, Kind.SUPERSEDED, "It has a later edition.")
    endpoint.pipeline.result = replace(endpoint.pipeline.result, verdicts=(verdict,))

    ask(page)

    expect(page.locator(".source.aside .badge")).to_have_text("superseded")
    expect(page.locator("blockquote")).to_have_text("… It opened in 1932. …")
    expect(page.locator("mark")).to_have_text("It opened in 1932.")


def test_right_to_left_text_runs_right_to_left_even_after_a_latin_word(page, endpoint):
    one_source(endpoint, "Orla افتتح الجسر في عام 1932")

    ask(page, "متى افتتح الجسر؟")

    for place in ("#question", "#filtered .text p", "blockquote", "#grid li span"):
        expect(page.locator(place)).to_have_css("direction", "rtl")


def test_on_a_phone_only_the_grid_scrolls_sideways(page, endpoint):
    page.set_viewport_size({"width": 320, "height": 640})
    one_source(endpoint, "Donau" * 40, id="folder/" * 30)
    endpoint.pipeline.result = replace(endpoint.pipeline.result, claims=ANSWER.claims * 15)

    ask(page)

    assert page.evaluate("() => document.documentElement.scrollWidth") == 320
    assert page.locator("#grid").evaluate("(grid) => grid.scrollWidth > grid.clientWidth")
    assert (
        page.locator("#unfiltered").bounding_box()["y"]
        > page.locator("#filtered").bounding_box()["y"]
    )


def test_light_and_dark_both_have_enough_contrast(page):
    ask(page)
    backgrounds = set()

    for scheme in ("light", "dark"):
        page.emulate_media(color_scheme=scheme)
        assert page.evaluate(LOWEST_CONTRAST) >= 4.5
        backgrounds.add(page.evaluate("() => getComputedStyle(document.body).backgroundColor"))

    assert len(backgrounds) == 2


def test_a_folder_own_sources_and_a_follow_up_reach_the_pipeline(page, endpoint):
    page.get_by_label("Compare with no filter").uncheck()
    page.get_by_text("Choose what to read").click()
    page.get_by_label("Only in this folder").fill("handbook")
    ask(page)
    page.get_by_label("Your own sources").fill("One.\nStill one.\n \nTwo.\n\n")
    page.get_by_label("Follow up").check()
    ask(page, "Who built it?")

    first, second = endpoint.pipeline.calls
    assert (first["where"], first["history"]) == ({"path": "handbook"}, ())
    assert [source.text for source in second["sources"]] == ["One.\nStill one.", "Two."]
    assert [turn.content for turn in second["history"]] == [QUESTION, ANSWER.text]


def test_escape_stops_the_work_and_a_failure_is_shown(page, endpoint):
    endpoint.pipeline.gate = threading.Event()
    page.keyboard.type(f"{QUESTION}\n")
    wait_until(lambda: endpoint.pipeline.calls)

    page.keyboard.press("Escape")

    wait_until(endpoint.pipeline.calls[0]["journal"].cancelled.is_set)
    endpoint.pipeline.gate, endpoint.pipeline.result = None, LLMError("Start the LLM.")
    ask(page)
    expect(page.get_by_role("alert")).to_have_text("Start the LLM.")
    expect(page.locator("#answers")).to_be_hidden()


def test_it_asks_for_the_key_once(page):
    with running(api_key="sesame") as keyed:
        page.goto(keyed.url)
        ask(page)
        expect(page.get_by_label("API key")).to_be_focused()
        page.keyboard.type("sesame\n")
        expect(page.locator("#unfiltered .about")).not_to_be_empty()

        page.reload()
        ask(page)
        expect(page.locator("#filtered")).to_contain_text("1932")
