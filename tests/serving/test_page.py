"""The evidence page, in a real Chromium."""

import re
import threading
from dataclasses import replace

import pytest
from playwright.sync_api import expect

from tests.serving.browser import CHROMIUM, chromium
from tests.serving.running import ANSWER, QUESTION, running, wait_until
from tts_rag import Citation, Claim, Index, LLMError, Pipeline, Settings, Verdict
from tts_rag.records import Kind, Stance, Status
from tts_rag.track_record.store import TrackRecord

pytestmark = pytest.mark.skipif(not CHROMIUM, reason="Chromium is not on the PATH; install it.")
expect.set_options(timeout=30_000)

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
def tab():
    """One for all tests, since each new one starts a process."""
    with chromium() as browser:
        page, faults, addresses = browser.new_page(), [], []
        page.on("pageerror", lambda error: faults.append(error.message))
        page.on("console", lambda line: faults.append(line.text))
        page.on("request", lambda request: addresses.append(request.url))
        yield page, faults, addresses


@pytest.fixture
def page(tab, endpoint):
    """Fails the test on a script error, a breach of the policy or a request to another host."""
    page, faults, addresses = tab
    faults.clear()
    addresses.clear()
    page.set_viewport_size({"width": 1280, "height": 800})
    page.goto(endpoint.url)
    yield page
    assert [fault for fault in faults if not fault.startswith("Failed to load resource")] == []
    assert all(address.startswith("http://127.0.0.1:") for address in addresses)


def enter(page, served, key):
    page.goto(f"{served.url}/health")
    page.evaluate("(key) => sessionStorage.setItem('key', key)", key)
    page.goto(served.url)
    page.get_by_label("Compare with no filter").uncheck()


def ask(page, question=QUESTION):
    """Return the turn."""
    page.get_by_label("Question").fill(question)
    page.keyboard.press("Enter")
    expect(page.get_by_role("button", name="Stop")).to_be_hidden()
    return page.locator(".turn").last


def fill_option(page, label, text):
    page.get_by_text("Options").click()
    page.get_by_label(label).fill(text)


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


def test_a_follow_up_needs_no_tick_and_a_new_conversation_forgets(page, real):
    enter(page, real, "wide")

    first = ask(page).locator(".filtered")
    expect(first.locator(".confidence")).to_have_text(re.compile(r"confidence \d\d%"))
    expect(ask(page, "Thanks!").locator(".text").first).to_have_text("You're welcome.")
    expect(ask(page, "How long is it?")).to_contain_text("412 metres")
    expect(page.locator(".question")).to_have_text([QUESTION, "Thanks!", "How long is it?"])

    page.get_by_role("button", name="New conversation").click()
    expect(ask(page, "How long is it?")).not_to_contain_text("Searched for")
    expect(page.locator(".turn")).to_have_count(1)


def test_the_keyboard_alone_leads_from_a_question_to_the_quote_in_its_document(page, real):
    enter(page, real, "wide")
    ask(page, "How long is the Orla bridge?")

    marker = page.get_by_role("button", name="Citation 1: Town archive")
    while not marker.evaluate("(node) => node === document.activeElement"):
        page.keyboard.press("Shift+Tab")
    page.keyboard.press("Enter")

    document = page.get_by_role("dialog", name="Town archive")
    expect(document.locator("mark:focus")).to_contain_text("412 metres")
    expect(document.locator(".facts")).to_contain_text("line 3")
    expect(document).to_contain_text("reading room")
    expect(document).not_to_contain_text("#")
    page.keyboard.press("Escape")
    page.keyboard.press("/")
    expect(page.get_by_label("Question")).to_be_focused()


def test_a_folder_that_matches_nothing_is_told(page, real):
    enter(page, real, "wide")
    fill_option(page, "Only in this folder", "ferry")

    turn = ask(page)

    expect(turn).to_contain_text("No document matches")
    expect(turn).not_to_contain_text("None of the sources")


def test_the_key_can_be_changed_and_guards_the_documents_too(page, real):
    enter(page, real, "narrow")
    expect(ask(page).locator(".filtered .text")).to_contain_text("1957")

    page.get_by_role("button", name="Change key").click()
    page.keyboard.type("wide")
    expect(ask(page).locator(".filtered .text")).to_contain_text("1932")

    page.get_by_role("button", name="Change key").click()
    page.keyboard.type("narrow")
    page.get_by_role("button", name="Citation 1: Town archive").click()
    expect(page.get_by_role("dialog")).to_contain_text("no such document")


@pytest.mark.parametrize("label", ["Only in this folder", "Your own sources"])
def test_after_going_back_a_limit_is_visible_or_gone(page, endpoint, label):
    fill_option(page, label, "web")
    page.goto(f"{endpoint.url}/health")
    page.go_back()

    ask(page)

    call = endpoint.pipeline.calls[0]
    assert page.locator("#limit").is_visible() == bool(call["where"] or call["sources"])


def test_the_status_line_does_not_deny_a_dissent(page, endpoint):
    endpoint.pipeline.result = replace(ANSWER, status=Status.UNCORROBORATED)

    about = ask(page, "Summarise the bridge's history.").locator(".filtered .about")

    expect(about).to_contain_text("Some sources disagree.")
    expect(about).not_to_contain_text("none disagrees")


def test_an_unanswered_question_shows_the_nearest_passages_and_long_ones_are_folded(page, endpoint):
    text = f"## Tolls\n{'Carts paid a penny. ' * 30}"
    one_source(endpoint, text)
    endpoint.pipeline.sources = [{"id": "a", "text": text}]
    near = Citation(1, "a", text, date="2019")
    unanswered = {"text": "No.", "status": Status.UNANSWERED, "citations": (), "warnings": ()}
    verdicts = (Verdict("a", True, None, Kind.UNOPPOSED, ""),)
    endpoint.pipeline.result = replace(ANSWER, **unanswered, verdicts=verdicts, related=(near,))

    turn = ask(page)
    turn.get_by_text("Evidence:").click()

    expect(turn.locator(".references")).to_contain_text("Nearest passagesa2019Tolls Carts paid")
    expect(turn.locator(".source summary")).to_contain_text("Tolls")
    expect(turn.locator("blockquote")).to_be_hidden()
    expect(turn).not_to_contain_text("##")


def test_it_shows_stances_scores_reasons_and_the_unfiltered_answer_beside(page, endpoint):
    endpoint.pipeline.unfiltered = FOOLED

    ask(page).get_by_text("Evidence: 2 of 3 sources kept").click()

    filtered, unfiltered = page.locator(".filtered"), page.locator(".unfiltered")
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
    for place in (
        ".reason",
        ".source h4",
        ".question",
        "tbody th",
        ".grid li span",
        ".filtered .warning",
    ):
        expect(page.locator(place)).to_have_text(markup)
    expect(page.locator("main :is(img, script, #made, a)")).to_have_count(0)
    assert "script-src 'self'" in endpoint.http.get("/").headers["content-security-policy"]


def test_a_superseded_source_is_shown_with_its_quote_free_of_markup(page, endpoint):
    one_source(endpoint, r"It **opened** in [1932](/history)\.")
    endpoint.pipeline.sources[0]["date"] = "2019"
    verdict = Verdict("a", False, None, Kind.SUPERSEDED, "It has a later edition.")
    endpoint.pipeline.result = replace(endpoint.pipeline.result, verdicts=(verdict,))

    ask(page)

    expect(page.locator(".references")).to_contain_text("Supersededa2019It has a later edition.")
    expect(page.locator(".source.aside .badge")).to_have_text("superseded")
    expect(page.locator("blockquote")).to_have_text("… It opened in 1932. …")
    expect(page.locator("mark")).to_have_text("It opened in 1932.")


def test_right_to_left_text_runs_right_to_left_even_after_a_latin_word(page, endpoint):
    one_source(endpoint, "Orla افتتح الجسر في عام 1932")

    ask(page, "متى افتتح الجسر؟")

    for place in (".question", ".filtered .text p", "blockquote", ".grid li span"):
        expect(page.locator(place)).to_have_css("direction", "rtl")


def test_on_a_phone_only_the_grid_scrolls_sideways(page, endpoint):
    page.set_viewport_size({"width": 320, "height": 640})
    one_source(endpoint, "Donau" * 40, id="folder/" * 30)
    endpoint.pipeline.result = replace(endpoint.pipeline.result, claims=ANSWER.claims * 15)

    ask(page).get_by_text("Evidence:").click()

    assert page.evaluate("() => document.documentElement.scrollWidth") == 320
    assert page.locator(".grid").evaluate("(grid) => grid.scrollWidth > grid.clientWidth")
    assert (
        page.locator(".unfiltered").bounding_box()["y"]
        > page.locator(".filtered").bounding_box()["y"]
    )


def test_light_and_dark_both_have_enough_contrast(page):
    ask(page).get_by_text("Evidence:").click()
    backgrounds = set()

    for scheme in ("light", "dark"):
        page.emulate_media(color_scheme=scheme)
        assert page.evaluate(LOWEST_CONTRAST) >= 4.5
        backgrounds.add(page.evaluate("() => getComputedStyle(document.body).backgroundColor"))

    assert len(backgrounds) == 2


def test_a_folder_own_sources_and_a_follow_up_reach_the_pipeline(page, endpoint):
    page.get_by_label("Compare with no filter").uncheck()
    fill_option(page, "Only in this folder", "handbook")
    ask(page)
    fill_option(page, "Your own sources", "One.\nStill one.\n \nTwo.\n\n")
    expect(ask(page, "Who built it?")).to_contain_text("Only your 2 pasted sources")
    page.get_by_role("button", name="Remove limit").click()
    ask(page)

    first, second, third = endpoint.pipeline.calls
    assert (third["where"], third["sources"]) == (None, None)
    assert (first["where"], first["history"]) == ({"path": "handbook"}, ())
    assert [source.text for source in second["sources"]] == ["One.\nStill one.", "Two."]
    assert [turn.content for turn in second["history"]] == [QUESTION, ANSWER.text]


def test_escape_stops_the_work_and_a_failure_is_shown_in_plain_words(page, endpoint):
    endpoint.pipeline.gate = threading.Event()
    page.keyboard.type(f"{QUESTION}\n")
    wait_until(lambda: endpoint.pipeline.calls)

    page.keyboard.press("Escape")

    wait_until(endpoint.pipeline.calls[0]["journal"].cancelled.is_set)
    endpoint.pipeline.gate, endpoint.pipeline.result = None, LLMError("At llm.internal.")
    ask(page)
    expect(page.get_by_role("alert")).to_contain_text("The LLM gave no answer.")
    expect(page.locator("main")).not_to_contain_text("llm.internal")
    expect(page.locator(".answers")).to_have_count(0)
    expect(page.get_by_label("Question")).to_have_value(QUESTION)


def test_it_asks_for_the_key_once(page):
    with running(api_key="sesame") as keyed:
        page.goto(keyed.url)
        ask(page)
        expect(page.get_by_label("API key")).to_be_focused()
        page.keyboard.type("sesame\n")
        expect(page.locator(".unfiltered .about")).not_to_be_empty()

        page.reload()
        ask(page)
        expect(page.locator(".filtered")).to_contain_text("1932")


def test_a_source_is_marked_from_its_card(page, sample_index_folder, tmp_path):
    record = TrackRecord(tmp_path / "record.sqlite")
    pipeline = Pipeline(settings=Settings(track_record=record.path))
    with running(pipeline, Index.open(sample_index_folder), track_record=record.path) as served:
        enter(page, served, "")
        ask(page).get_by_text("Evidence:").click()
        buttons = page.get_by_label("Feedback on sample/web/planted-history.md")

        buttons.get_by_role("button", name="Wrong").click()
        expect(buttons.get_by_role("button", pressed=True)).to_have_text("Wrong")
        assert [each[1:3] for each in record.read().feedback] == [
            ("sample/web/planted-history.md", "wrong")
        ]

        record.path.write_text("Overwritten.")
        buttons.get_by_role("button", name="Right").click()
        expect(buttons).to_contain_text("Not noted.")
        expect(buttons.get_by_role("button", pressed=True)).to_have_text("Wrong")
