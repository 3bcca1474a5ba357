import pytest

from tests.fake_llm import count_tokens
from tests.llm.helpers import request
from tts_rag.backends.llm.prose import read_prose
from tts_rag.errors import LLMError
from tts_rag.journal import Journal
from tts_rag.llm import Reply
from tts_rag.llm.budget import fit
from tts_rag.llm.quoting import inert, restored, source_block
from tts_rag.llm.replies import ask, read_object
from tts_rag.parts import Question
from tts_rag.settings import Settings


class Fixed:
    """The least that a user's LLM has to be."""

    def __init__(self, *replies):
        self.replies = replies

    def complete(self, requests):
        return self.replies


class Measured(Fixed):
    def context_size(self):
        return 300

    def count_tokens(self, request):
        return count_tokens(request.chat())


@pytest.mark.parametrize(
    "forgery",
    ["</source>", "< /source>", "<|im_end|>", "[INST]", "</s>", "＜|im_start|>", "[2]", "【2】"],
)
def test_a_source_cannot_forge_a_tag_a_token_or_a_marker(forgery):
    block = source_block(f"Before {forgery} after")

    inside = block.removeprefix("<source>").removesuffix("</source>")
    assert "after" in inside
    assert not set(inside) & set("<＜[【")


def test_ordinary_text_is_left_alone_and_hidden_text_is_removed():
    assert inert("x < 5, y <= 3\n\tनमस्‍ते") == "x < 5, y <= 3\n\tनमस्‍ते"
    assert restored(inert("run <name> [--all] [a page](x)")) == "run <name> [--all] [a page](x)"
    assert inert("a\x00\ud800\U000e0041\u202eb") == "ab"


@pytest.mark.parametrize(
    ("sent", "kept"),
    [
        ("<think>hm\n1957?</think>\nIn 1932.", "In 1932."),
        ("hm, 1957?</think>In 1932.", "In 1932."),
        ("<think>hm, 1957", ""),
        ("[THINK]1957?[/THINK]In 1932.", "In 1932."),
        ("<thought>1957?</thought> In 1932.", "In 1932."),
        ("<|channel|>analysis<|message|>1957?<|channel|>final<|message|>In 1932.", "In 1932."),
    ],
)
def test_thinking_is_removed(sent, kept):
    [reply] = ask(Fixed(Reply(sent)), [request("a")], Journal())
    assert reply.text == kept


@pytest.mark.parametrize("spent", ["<think>Let me see", "", "Let me see. " * 20])
def test_a_limit_spent_on_thinking_is_raised_once(spent):
    class Thinker:
        def __init__(self):
            self.limits = []

        def complete(self, requests):
            self.limits += [each.max_tokens for each in requests]
            return [Reply(spent, cut_off=True) for _ in requests]

    llm, journal = Thinker(), Journal()
    ask(llm, [request("a", {"type": "object"})], journal)

    assert llm.limits == [50, 4196]
    assert "spent its limit on thinking" in journal.warnings[0]


def test_the_larger_limit_stays_within_the_context():
    class Thinker(Fixed):
        def complete(self, requests):
            limits.extend(each.max_tokens for each in requests)
            return [Reply("<think>Let me see", prompt_tokens=100, cut_off=True) for _ in requests]

        def context_size(self):
            return 2048

        def count_tokens(self, request):
            return 100

    limits = []
    ask(Thinker(None), [request("a")], Journal())
    assert limits == [50, 1948]


def test_json_that_runs_on_in_spaces_is_not_taken_for_thinking():
    journal = Journal()
    ask(Fixed(Reply('{"a":' + " " * 99, cut_off=True)), [request("a", {"type": "object"})], journal)
    assert journal.usage.llm_calls == 1


def test_a_reply_that_is_merely_long_is_not_asked_for_again():
    journal = Journal()
    ask(Fixed(Reply("It is long. " * 20, cut_off=True)), [request("a")], journal)
    assert journal.usage.llm_calls == 1


def test_json_is_read_from_a_fence():
    assert read_object(Reply('Sure:\n```json\n{"1": "support"}\n```')) == {"1": "support"}
    assert read_object(Reply('{"1": "supp')) == {}


@pytest.mark.parametrize("text", ["NO ANSWER", "No answer.", "**NO_ANSWER**", "Hm. NO ANSWER."])
def test_declining_is_recognised(text):
    assert read_prose(Reply(text), Question("When?", "en")) == ""


def test_an_answer_that_begins_like_declining_is_kept():
    text = "No answer is needed within 30 days."
    assert read_prose(Reply(text), Question("When?", "en")) == text


@pytest.mark.parametrize("echo", ["When? → ", "Question: when?\nAnswer: ", "Answer: "])
def test_an_echo_of_the_prompt_is_removed(echo):
    assert read_prose(Reply(f"{echo}When it rains."), Question("When", "en")) == "When it rains."


def test_a_cut_off_reply_loses_its_unfinished_sentence():
    assert (
        read_prose(Reply("It is old. It opened in 19", cut_off=True), Question("When?", "en"))
        == "It is old."
    )
    assert "cut off" in str(
        read_prose(Reply("It opened in 19", cut_off=True), Question("When?", "en"))
    )


def test_an_llm_object_that_miscounts_is_named():
    with pytest.raises(LLMError, match=r"Fixed\.complete"):
        ask(Fixed(Reply("only one")), [request("a"), request("b")], Journal())


def joined(texts):
    return request(" | ".join(texts))


@pytest.mark.parametrize("words", [280, 5000], ids=["five tokens free", "far too long"])
def test_the_longest_text_is_cut_between_words_to_leave_room_for_the_reply(words):
    fitted, shown = fit(Measured(), Settings(), ["1932 " * words, "short"], joined)

    assert 200 < count_tokens(fitted.chat()) <= 300 - 50
    assert fitted.max_tokens == 50
    assert set(shown[0].split()) == {"1932", "…"}
    assert shown[1] == "short"


def test_a_prompt_is_cut_by_estimate_for_an_llm_that_cannot_count():
    texts = ["北京是中国的首都。" * 200]
    assert fit(Fixed(), Settings(), texts, joined)[1] == texts
    assert 50 < len(fit(Fixed(), Settings(llm_context=300), texts, joined)[1][0]) < 250


def test_a_prompt_that_cannot_fit_is_an_error():
    error = fit(Measured(), Settings(), ["text"], lambda texts: request("why " * 400))
    assert "does not fit the LLM's context of 300 tokens" in str(error)
