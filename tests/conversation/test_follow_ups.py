import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.fake_llm import FakeLLM, refusal
from tts_rag import Index, InputError, Message, Pipeline, Settings
from tts_rag.conversation import last_turns, resolve
from tts_rag.journal import Journal
from tts_rag.limits import checked_question

BUILT = "Who built the Orla bridge?"
HISTORY = [Message("user", BUILT), Message("assistant", "Ada Byron: “Ada Byron built it.” [1]")]


def resolved(*questions):
    *earlier, question = questions
    turns = [
        Message(role, text) for q in earlier for role, text in (("user", q), ("assistant", "-"))
    ]
    return resolve(question, turns, None, Settings(), Journal())


@pytest.mark.parametrize(
    ("questions", "alone"),
    [
        ((BUILT, "When?"), "When built the Orla bridge?"),
        ((BUILT, "How wide is it?"), "How wide is Orla bridge?"),
        ((BUILT, "When?", "thanks", "How wide is it?"), "How wide is Orla bridge?"),
        ((f"My aunt is visiting from Peru. {BUILT}", "Is it safe?"), "Is Orla bridge safe?"),
        ((BUILT, "Who runs the ferry?", "Is it safe?"), "Is ferry safe?"),
        (("When does the library open?", "And the museum?"), "When does the museum open?"),
        (
            ("What is the hotel limit in Japan?", "And in Germany?"),
            "What is the hotel limit in Germany?",
        ),
        (
            ("When does the museum open?", "What about the swimming pool?"),
            "When does the swimming pool open?",
        ),
        (("How much is the adult fare?", "And for children?"), "How much is the children fare?"),
        (("How much is the ferry?", "And for bikes?"), "How much is the ferry for bikes?"),
    ],
)
def test_a_follow_up_takes_what_it_lacks_from_the_conversation(questions, alone):
    assert resolved(*questions) == alone


PERMIT, FARE = "How much does a parking permit cost?", "How much is the fare for adults?"


@pytest.mark.parametrize(
    ("earlier", "follow_up", "alone"),
    [
        (PERMIT, "And lunch?", "How much does a lunch cost?"),
        (PERMIT, "And for visitors?", "How much does a parking permit cost for visitors?"),
        (FARE, "And for children?", "How much is the fare for children?"),
        (FARE, "And in winter?", "How much is the fare for adults in winter?"),
        (
            "How much is the adult ferry fare?",
            "And for children?",
            "How much is the children ferry fare?",
        ),
        ("How much is the ferry fare?", "And the bus?", "How much is the bus fare?"),
        ("When does the gym open?", "And tomorrow?", "When does the gym open tomorrow?"),
        (
            "When is the gym open on Monday?",
            "And at weekends?",
            "When is the gym open at weekends?",
        ),
        ("What is the hotel limit in Japan?", "And Peru?", "What is the hotel limit in Peru?"),
        ("How long is parental leave?", "And sick leave?", "How long is sick leave?"),
        ("How heavy is the Falcon 300?", "And the Osprey?", "How heavy is the Osprey?"),
        ("Was kostet ein Parkausweis?", "Und das Mittagessen?", "Was kostet ein Mittagessen?"),
        (
            "Was kostet die Fähre für Erwachsene?",
            "Und für Kinder?",
            "Was kostet die Fähre für Kinder?",
        ),
        (
            "¿Cuánto cuesta el permiso de aparcamiento?",
            "¿Y el almuerzo?",
            "¿Cuánto cuesta el almuerzo?",
        ),
        (
            "Quel est le tarif pour les adultes ?",
            "Et pour les enfants ?",
            "Quel est le tarif pour les enfants ?",
        ),
        ("駐車許可証はいくらですか？", "昼食は？", "昼食はいくらですか？"),
        ("大人のフェリー料金はいくらですか？", "子供は？", "子供のフェリー料金はいくらですか？"),
        ("Quanto costa il biglietto?", "E il pranzo?", "Quanto costa il pranzo?"),
        ("停车证多少钱？", "午餐呢？", "午餐多少钱？"),
        ("成人船票多少钱？", "儿童呢？", "儿童船票多少钱？"),
    ],
)
def test_new_words_replace_their_counterpart_or_narrow_the_question(earlier, follow_up, alone):
    assert resolved(earlier, follow_up) == alone


@pytest.mark.parametrize(
    ("earlier", "follow_up", "subject"),
    [
        ("Wer baute die Orla-Brücke?", "Wann wurde sie eröffnet?", "Orla-Brücke"),
        ("¿Quién construyó el puente de Orla?", "¿Cuándo se inauguró?", "puente de Orla"),
        ("Chi ha costruito il ponte di Orla?", "Quando?", "ponte di Orla"),
        ("Кто построил мост через Орлу?", "Когда?", "мост через Орлу"),
        ("谁建造了奥拉大桥？", "它有多长？", "奥拉大桥"),
        ("オルラ橋を建てたのは誰ですか？", "いつ開通しましたか？", "オルラ橋"),
        ("من بنى جسر أورلا؟", "متى؟", "جسر أورلا"),
        (BUILT, "Wann?", "Orla bridge"),
    ],
)
def test_so_it_does_in_other_languages(earlier, follow_up, subject):
    assert subject in resolved(earlier, follow_up)


@pytest.mark.parametrize(
    "question",
    [
        "How much is the ferry fare?",
        "What is photosynthesis?",
        "Capital of Peru?",
        "Is it possible to borrow a laptop?",
        "When was the lighthouse built, and how tall is it?",
        "Wie viel kostet die Fähre?",
        "图书馆几点开门？",
        "???",
    ],
)
def test_a_new_question_is_left_alone(question):
    with FakeLLM(reword=f"{question} {BUILT}\nSure!") as server:
        assert resolved(BUILT, question) == question
        assert (
            resolve(question, HISTORY, Pipeline(llm=server.url).llm, Settings(), Journal())
            == question
        )


def test_a_person_can_be_the_one_that_the_answer_named():
    found = resolve("Where was she born?", HISTORY, None, Settings(), Journal())
    assert found == "Where was Ada Byron born?"


def test_the_second_search_is_about_the_bridge(sample_index_folder):
    with Index.open(sample_index_folder) as index:
        answer = Pipeline(index).answer("When?", history=HISTORY)

    assert "1932" in answer.text


def through_llm(reply, question="When?"):
    journal = Journal()
    with FakeLLM(reword=reply) as server:
        pipeline = Pipeline(llm=server.url, judge="embedded")
        pipeline.select(question, sources=[], history=HISTORY, journal=journal)
    return journal.question, server.calls_to("reword")


def test_an_llm_words_the_follow_up():
    question, [call] = through_llm('"When was the Orla bridge built?"')

    assert question == "When was the Orla bridge built?"
    assert BUILT in call.sources[0]


def test_an_llm_is_not_asked_about_a_question_that_clearly_stands_alone():
    question = "How much is the adult ferry fare on Sundays?"
    assert through_llm(BUILT, question) == (question, [])


@pytest.mark.parametrize(
    "reply",
    ["When?", BUILT, "The Orla bridge is old.", "When did Rome fall?", None, refusal("boom", 500)],
)
def test_a_reply_that_is_no_rewording_gives_way_to_splicing(reply):
    assert through_llm(reply)[0] == "When built the Orla bridge?"


ODD = st.lists(
    st.sampled_from(["And", "it", "When", "the", "桥", "?", "。", "\ud800", "7"]),
    min_size=1,
    max_size=4,
).map(" ".join)


@settings(max_examples=30)
@given(ODD, ODD)
def test_any_two_turns_give_a_question(earlier, question):
    turns = last_turns([Message("user", earlier)])
    assert resolve(checked_question(question), turns, None, Settings(), Journal()).strip()


def test_only_the_end_of_a_long_conversation_is_read():
    history = [Message("system", "Be brief."), *[Message("user", "why " * 10**4)] * 10**4]
    assert sum(len(turn.content) for turn in last_turns(history)) < 10**4


@pytest.mark.parametrize("history", [BUILT, [BUILT], [{"role": "user"}], 3])
def test_a_history_that_is_not_made_of_messages_is_refused(history):
    with pytest.raises(InputError, match="Message"):
        Pipeline().answer("When?", sources=[], history=history)
