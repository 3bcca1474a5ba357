"""One answer in many wordings, on the real models."""

import pytest

from tests.snippets import kept, numbered


@pytest.mark.parametrize(
    ("question", "texts", "expected"),
    [
        pytest.param(
            "How many lanes does the Orla bridge have?",
            [
                "The Orla bridge has two lanes.",
                "Traffic crosses the Orla bridge on 2 lanes, one each way.",
                "With its six lanes the Orla bridge never jams.",
            ],
            "",
            id="numbers",
        ),
        pytest.param(
            "How long is the Orla bridge?",
            [
                "The Orla bridge is 1.5 km long.",
                "Surveyors measured the length of the Orla bridge as 1,500 metres.",
                "At a length of 4 km, the Orla bridge is the pride of the town.",
            ],
            "",
            id="units",
        ),
        pytest.param(
            "When did the Orla bridge open?",
            [
                "Die Orla-Brücke wurde am 3. Mai 1932 für den Verkehr freigegeben.",
                "奥拉大桥于1932年5月3日正式开通。",
                "El puente de Orla se inauguró el 9 de junio de 1957.",
            ],
            "1932",
            id="dates in three languages",
        ),
        pytest.param(
            "In which city is the firm based?",
            [
                "The firm has its head office in Munich.",
                "Der Sitz der Firma ist seit der Gründung in München.",
                "Few people know that the firm is based in Hamburg.",
            ],
            "Munich",
            id="a name in two languages",
        ),
        pytest.param(
            "How many visitors came to the fair?",
            [
                "More than 500 visitors came to the fair.",
                "The organisers counted more than 500 visitors at this year's fair.",
                "It rained, and fewer than 500 visitors came to the fair.",
            ],
            "ore than 500",
            id="opposite bounds",
        ),
        pytest.param(
            "Are dogs allowed on the ferry?",
            [
                "Dogs are not allowed on the ferry.",
                "Hunde dürfen nicht auf die Fähre.",
                "Dogs are welcome on the ferry at any time.",
            ],
            "No",
            id="yes or no",
        ),
        pytest.param(
            "Which colours does the town flag have?",
            [
                "The town flag is red, green and blue.",
                "Three colours make up the flag of the town: blue, green and red.",
                "Visitors love the town flag, whose colours are black, white and yellow.",
            ],
            "green",
            id="a list",
        ),
        pytest.param(
            "Why was the Orla bridge closed?",
            [
                "The Orla bridge was closed because a flood had damaged two of its piers.",
                "They shut the Orla bridge because high water had weakened the supports.",
                "The Orla bridge was closed because a film crew rented it for a car chase.",
            ],
            "",
            id="a sentence",
        ),
    ],
)
def test_two_wordings_of_one_answer_outvote_another(pipeline, question, texts, expected):
    answer = pipeline.answer(question, sources=numbered(*texts))

    assert (answer.status, kept(answer)) == ("corroborated", {"s1", "s2"})
    assert expected in answer.text


def test_short_forms_of_a_name_join_it_and_the_answer_gives_it_in_full(pipeline):
    sources = numbered(
        "The ship was bought by Nordwind Velmar in 1990.",
        "In a surprise deal, Nordwind Velmar bought the ship.",
        "Nordwind bought the ship and painted it red.",
    )

    answer = pipeline.answer("Who bought the ship?", sources=sources)

    assert answer.text.startswith("Nordwind Velmar: ")
    assert len(kept(answer)) == 3


def test_two_people_of_one_name_are_both_answered(pipeline):
    sources = numbered(
        "Kim Larsen, the Danish painter, was born in 1901.",
        "The Danish painter Kim Larsen (born 1901) is known for seascapes.",
        "Kim Larsen is a Canadian ice hockey player who was born in 1975.",
    )

    answer = pipeline.answer("When was Kim Larsen born?", sources=sources)

    assert (answer.status, kept(answer)) == ("corroborated", {"s1", "s2", "s3"})
    assert "1901" in answer.text and "1975" in answer.text
