"""Which statements are held against each other, with the real models."""

import pytest

from tts_rag import Settings, Source
from tts_rag.audit.comparing import Comparer
from tts_rag.audit.run import find_links
from tts_rag.audit.sentences import sentences_of
from tts_rag.filing.editions import Edition
from tts_rag.models.toolkit import Toolkit
from tts_rag.records import Passage

OLD, NEW = Edition("page", True, ("new",), "2019"), Edition("page", False, (), None)


def page(name, text, heading="", edition=None):
    passage = Passage(text, headings=(heading,) * bool(heading))
    return list(sentences_of(Source(name, ""), passage, "en", edition))


def clashes(*pages):
    links = find_links([each for page in pages for each in page], Comparer(Toolkit(Settings())))
    return [{link.one.value, link.other.value} for link in links if not link.agrees]


@pytest.mark.parametrize(
    ("one", "other", "expected"),
    [
        ("Refunds are paid within 10 days.", "We pay refunds within 30 days.", 1),
        ("Visitors may not park in the yard.", "Visitors may park in the yard.", 1),
        ("Refunds are paid within two weeks.", "We pay refunds within 14 days.", 0),
        ("The Leeds office has 40 desks.", "The Bristol office has 25 desks.", 0),
        ("The device weighs 1.2 kg.", "The device weighs 1.9 kg.", 0),
        ("Plan: Starter; Price per user: $6", "The Enterprise plan costs $45 per user.", 0),
        ("The gateway has three modes.", "The gateway listens on port 443.", 0),
        ("This needs firmware v1.6 or later.", "This needs firmware v1.7 or later.", 0),
        ("The printer queue has no jobs.", "For more information, see the printer queue.", 0),
    ],
    ids=["figure", "denial", "equal", "names", "no subject", "row", "counts", "codes", "one topic"],
)
def test_pages_clash_only_on_one_subject(one, other, expected):
    assert len(clashes(page("a", one, "Aria"), page("b", other, "Nova"))) == expected


@pytest.mark.parametrize(
    ("old", "new", "expected"),
    [
        ("Book your desk in Deskbird.", "Book your desk in Outlook.", [{"Deskbird", "Outlook"}]),
        ("Wearing a badge is optional.", "Wearing a badge is mandatory.", [{None}]),
        ("Log your hours in Tock.", "Please record your hours in Tock.", []),
        ("If it breaks, call IT on 1-866-555-0100.", "If it breaks, call IT.", []),
    ],
    ids=["name", "word", "reworded", "dropped contact"],
)
def test_what_changed_between_editions(old, new, expected):
    assert clashes(page("old", old, edition=OLD), page("new", new, edition=NEW)) == expected


@pytest.mark.parametrize(("heading", "expected"), [("Rooms", []), ("Cars", [{"four hours", None}])])
def test_a_limit_is_dropped_unless_its_own_section_still_gives_it(heading, expected):
    rule = "Any member of staff can reserve a meeting room in the shared calendar"
    old = page("old", f"{rule} for up to four hours.", "Rooms", OLD)
    new = page("new", f"{rule}.", "Rooms", NEW)

    assert clashes(old, new, page("new", "The most is four hours.", heading, NEW)) == expected


def test_the_work_grows_with_the_number_of_editions_and_not_its_square():
    pages = [page(f"v{n}", f"The fee is €{n + 1}.", edition=NEW) for n in range(10)]
    comparer = Comparer(Toolkit(Settings()))

    find_links([each for page in pages for each in page], comparer)

    assert comparer.comparisons == 9
