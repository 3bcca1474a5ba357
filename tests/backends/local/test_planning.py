import pytest
from hypothesis import given
from hypothesis import strategies as st

from tts_rag.backends.local.planning import Plan, plan
from tts_rag.backends.local.queries import sides_of, topic_of
from tts_rag.parts import Form
from tts_rag.settings import Settings

CANTEEN, PERMIT = "When does the canteen open?", "How much does a permit cost?"


def planned(text, language="en"):
    return plan(text, language, Settings())


def texts(text, language="en"):
    return [part.text for part in planned(text, language)]


def test_a_plain_question_is_searched_for_as_it_is():
    assert planned(CANTEEN) == [Plan(CANTEEN, Form.VALUE, False, (CANTEEN,))]


@pytest.mark.parametrize(
    ("language", "message", "parts"),
    [
        ("en", f"{CANTEEN} {PERMIT}", [CANTEEN, PERMIT]),
        ("en", f"{CANTEEN} {PERMIT}".lower(), [CANTEEN.lower(), PERMIT.lower()]),
        ("en", f"{CANTEEN[:-1]} and {PERMIT.lower()}", [CANTEEN, PERMIT.lower()]),
        ("en", f"I am new. {CANTEEN} {PERMIT}", [f"I am new. {CANTEEN}", f"I am new. {PERMIT}"]),
        ("en", f"{CANTEEN} Is it ok to bring a dog?", [CANTEEN, "Is it ok to bring a dog?"]),
        ("en", f"Summarise the IT handbook. {PERMIT}", ["Summarise the IT handbook.", PERMIT]),
        ("en", f"{CANTEEN} {CANTEEN}", [CANTEEN]),
        (
            "de",
            "Wann öffnet die Kantine und was kostet das Parken?",
            ["Wann öffnet die Kantine?", "was kostet das Parken?"],
        ),
        ("zh", "食堂几点开门？停车证要多少钱？", ["食堂几点开门？", "停车证要多少钱？"]),
    ],
)
def test_each_question_of_a_message_is_a_part(language, message, parts):
    assert texts(message, language) == parts


@pytest.mark.parametrize("later", ["How big is it?", "And the gym?", "Where?", "Who runs that?"])
def test_a_part_that_leans_on_an_earlier_one_has_it_as_context(later):
    assert texts(f"{CANTEEN} {later}") == [CANTEEN, f"{CANTEEN} {later}"]


@pytest.mark.parametrize(
    "message",
    [
        "When and where is the summer party?",
        "Who decides what is paid and what is not paid?",
        "Can I choose my desk and when I work?",
        'Who sang "Where Is the Love?" in 2003?',
        "Who directed What Ever Happened to Baby Jane? in 1962?",
        "What did the ECDC and WHO ask of each country?",
        "Who runs the canteen??",
        "Who runs the canteen? Thanks!",
    ],
)
def test_one_question_stays_whole(message):
    assert texts(message) == [message]


def test_a_question_word_after_a_chinese_conjunction_opens_no_question():
    assert texts("这个事件和哪一个民族有关？", "zh") == ["这个事件和哪一个民族有关？"]


def test_questions_beyond_the_fourth_share_its_part():
    questions = [f"When does gate {number} open?" for number in range(6)]

    assert texts(" ".join(questions)) == [*questions[:3], " ".join(questions[3:])]


def test_each_part_has_its_own_form():
    parts = planned(f"{PERMIT} Can I pay by card? How do I order a badge?")

    assert [(part.form, part.yes_no) for part in parts] == [
        (Form.VALUE, False),
        (Form.VALUE, True),
        (Form.STEPS, False),
    ]


@pytest.mark.parametrize(
    ("language", "message"),
    [
        ("en", "Can I split my sabbatical into several chunks?"),
        ("en", "do i need a permit for the garage"),
        ("en", "Is it ok to leave early on Fridays"),
        ("en", "I live abroad. Are you over 18? Yes. Can I apply?"),
        ("en", "Are you a student? No. Can I apply?"),
        ("en", "Can I bring my parrot? It is very quiet."),
        ("en", "If my train is late, can I take a taxi?"),
        ("de", "Darf ich meinen Hund mitbringen?"),
        ("it", "Posso portare il cane in ufficio?"),
        ("nl", "Mag ik thuiswerken?"),
        ("ja", "自転車で通勤してもいいですか"),
        ("zh", "我可以带狗上班吗"),
    ],
)
def test_a_yes_no_question_is_recognised(language, message):
    assert planned(message, language) == [Plan(message, Form.VALUE, True, (message,))]


@pytest.mark.parametrize(
    ("message", "form"),
    [
        ("parental leave how long", Form.VALUE),
        ("max PTO", Form.VALUE),
        ("Can you tell me how long the probation lasts?", Form.VALUE),
        ("Is the deposit 50 or 100 euros?", Form.VALUE),
        ("How does the virus enter cells?", Form.VALUE),
        ("What are the symptoms of measles?", Form.VALUE),
        ("How much was refunded for a taxi ride in 2021?", Form.VALUE),
        ("How do I connect to the VPN?", Form.STEPS),
        ("Wie verbinde ich mich mit dem VPN?", Form.STEPS),
        ("My pump is slow. How do I change the pump's filter?", Form.STEPS),
        ("steps to see my payslip", Form.STEPS),
        ("What should I know about expense claims?", Form.SUMMARY),
        ("Summarise the IT handbook.", Form.SUMMARY),
        ("Compare vacation in Canada and Germany", Form.COMPARISON),
        ("Compare the parking permit and taxi refunds.", Form.COMPARISON),
        ("How did the taxi refund change between 2021 and 2025?", Form.COMPARISON),
    ],
)
def test_other_questions_get_their_form(message, form):
    assert [(part.form, part.yes_no) for part in planned(message)] == [(form, False)]


def test_a_summary_and_a_comparison_are_searched_for_without_their_framing():
    [summary] = planned("What should I know about parking?")
    [comparison] = planned("Compare the warranty of the Tern and the Osprey.")

    assert summary.queries == ("parking",)
    assert comparison.queries == ("the warranty of the Tern", "the warranty of the Osprey")


@pytest.mark.parametrize(
    ("language", "question", "topic"),
    [
        ("en", "Please give me a short overview of returns.", "returns"),
        ("en", "Summarise it.", "Summarise it."),
        ("de", "Was sollte ich über die Elternzeit wissen?", "die Elternzeit"),
        ("es", "¿Qué debo saber sobre las vacaciones?", "las vacaciones"),
        ("fr", "Résume le télétravail.", "le télétravail"),
        ("ja", "育児休業について教えてください。", "育児休業"),
        ("zh", "请总结退款政策。", "退款政策"),
    ],
)
def test_the_topic_of_a_summary(language, question, topic):
    assert topic_of(question, language) == topic


@pytest.mark.parametrize(
    ("language", "question", "sides"),
    [
        (
            "en",
            "How did the taxi refund change between 2021 and 2025?",
            "the taxi refund 2021|the taxi refund 2025",
        ),
        ("en", "Compare annual leave and sabbaticals.", "annual leave|sabbaticals"),
        (
            "en",
            "Compare notice for interns and senior managers.",
            "notice for interns|notice for senior managers",
        ),
        ("en", "Compare Basic and Pro prices", "Basic prices|Pro prices"),
        ("en", "Compare pay in Peru, Chile and the US", "pay in Peru|pay in Chile|pay in US"),
        ("en", "How does pay in Norway compare with Chile?", "pay in Norway|pay in Chile"),
        (
            "en",
            "Compare the fare for adults and the fee for bikes.",
            "the fare for adults|the fee for bikes",
        ),
        ("en", "Compare the plans.", "Compare the plans."),
        ("de", "Vergleiche Urlaub in Kanada und Japan.", "Urlaub in Kanada|Urlaub in Japan"),
        ("es", "Compara el sueldo en Chile y Perú.", "el sueldo en Chile|el sueldo en Perú"),
        ("ja", "TernとOspreyの保証を比較してください。", "Ternの保証|Ospreyの保証"),
        ("zh", "比较北京和上海的房价。", "北京的房价|上海的房价"),
    ],
)
def test_the_sides_of_a_comparison(language, question, sides):
    assert sides_of(question, language) == sides.split("|")


WORDS = ["Compare", "and", "how", "it", "No.", "?", "？", ",", "Tern", "7", "和", "桥", "\n", "\0"]


@given(
    st.lists(st.sampled_from(WORDS), max_size=8).map(" ".join), st.sampled_from(["en", "zh", "qq"])
)
def test_any_message_has_a_plan(message, language):
    parts = planned(message, language)

    assert 1 <= len(parts) <= 4
    assert all(part.queries for part in parts)
    assert sides_of(message, language)
