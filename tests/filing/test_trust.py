import pytest

from tts_rag import Source
from tts_rag.filing.trust import with_trust

PATTERNS = {"docs/policies/": 3, "docs/policies/drafts": 0, "*.txt": 0.5, "gov.example.org": 2}
PATTERNS |= {"https://gov.example.org/forum": 0.1, "docs/[old] pages": 0.2}


@pytest.mark.parametrize(
    ("source", "trust"),
    [
        (Source("docs/policies/2026/leave.md", ""), 3),
        (Source("docs/policies/drafts/leave.md", ""), 0),
        (Source("docs/policies-old/leave.md", ""), 1),
        (Source("docs/notes.txt", ""), 0.5),
        (Source("a", "", url="https://www.GOV.example.org/fares"), 2),
        (Source("a", "", origin="gov.example.org"), 2),
        (Source("a", "", url="https://blog.example.org/gov.example.org"), 1),
        (Source("a", "", url="https://gov.example.org.evil.com/"), 1),
        (Source("docs/policies/leave.md", "", trust=5), 5),
        (Source("a", "", url="https://gov.example.org/x", origin="The ministry"), 2),
        (Source("a", "", url="https://gov.example.org/forum/1"), 0.1),
        (Source("docs/[old] pages/a.md", ""), 0.2),
    ],
)
def test_the_longest_matching_pattern_sets_trust(source, trust):
    assert with_trust(source, PATTERNS).trust == trust


def test_a_url_that_a_file_states_for_itself_earns_no_trust():
    file = Source("web/page.md", "", origin="web/page.md", url="https://gov.example.org/")

    assert with_trust(file, PATTERNS).trust == 1
