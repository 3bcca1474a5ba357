"""reStructuredText, AsciiDoc, MDX and EPUB."""

import pytest

from tests.ingest.helpers import lines, passage_with, reasons, source
from tests.ingest.test_archives import zipped

PAGES = {
    ".rst": r"""Travel
======

.. Secret.

Booking
-------

See :ref:`the portal <portal>` for 10\ :sup:`3` rooms.

#. Ask.
#. Book.

=======  =========
Country  Limit
=======  =========
Japan    8,000 yen
=======  =========
""",
    ".adoc": """= Travel
:site: portal

// Secret.

== Booking

See https://example.org[the {site}] for [.line-through]#99#10^3^ rooms.

. Ask.
. Book.

[%header,cols="1,1"]
|===
|Country |Limit
|Japan
|8,000 yen
|===
""",
    ".mdx": """import { Note } from './note'

# Travel

{/* Secret. */}

## Booking

<Note when={a > 1}>
See the portal for 10³ rooms.
</Note>

1. Ask.
2. Book.

| Country | Limit |
|---|---|
| Japan | 8,000 yen |
""",
}


@pytest.mark.parametrize(("end", "encoding"), [("\n", "utf-8"), ("\r\n", "utf-16")])
@pytest.mark.parametrize("suffix", PAGES)
def test_each_markup_gives_the_same_text(tmp_path, suffix, end, encoding):
    path = tmp_path / f"a{suffix}"
    assert lines(path, PAGES[suffix].replace("\n", end).encode(encoding)) == [
        *("# Travel", "## Booking", "See the portal for 10³ rooms.", "1. Ask.", "2. Book."),
        "Country: Japan; Limit: 8,000 yen",
    ]
    assert source(path).title == "Travel"
    assert "Secret." in source(path, hidden_text=True).text


@pytest.mark.parametrize(
    ("suffix", "include"),
    [
        (".rst", ".. include:: {}"),
        (".rst", ".. raw:: html\n   :file: {}"),
        (".adoc", "include::{}[]"),
    ],
)
def test_a_page_cannot_include_another_file(tmp_path, suffix, include):
    (tmp_path / "pay.txt").write_text("Secret.")
    page = f"Text.\n\n{include.format(tmp_path / 'pay.txt')}\n"
    assert lines(tmp_path / f"a{suffix}", page) == ["Text."]


def test_the_text_in_sphinx_directives_and_footnotes_is_kept(tmp_path):
    page = ".. deprecated:: 2.1\n\n   Use the form.\n\n.. code-block:: sh\n   :linenos:\n\n   run\n"
    page += "\nIt costs 5\\ [1]_.\n\n.. [1] In euros.\n"
    assert lines(tmp_path / "a.rst", page) == [
        *("deprecated: 2.1", "Use the form.", "run", "It costs 5.", "In euros.")
    ]


def test_a_book_is_read_in_the_order_of_its_spine(tmp_path):
    book = {
        "META-INF/container.xml": '<container><rootfile full-path="o/book.opf"/></container>',
        "o/book.opf": """<package><metadata><title>Guide</title><date>2021-05-06</date></metadata>
            <manifest><item id="a" href="a%20a.xhtml"/><item id="b" href="b.xhtml"/></manifest>
            <spine><itemref idref="b"/><itemref idref="a"/></spine></package>""",
        "o/a a.xhtml": '<h1>Fees</h1><p>Pay $5<a role="doc-noteref">1</a>.</p><p hidden>No.</p>',
        "o/b.xhtml": "<title/><h1>Start</h1><p>Ask.</p>",
    }
    path = tmp_path / "a.epub"
    assert lines(path, zipped(book)) == ["# Start", "Ask.", "# Fees", "Pay $5."]
    assert (source(path).title, source(path).date) == ("Guide", "2021-05-06")
    assert passage_with("Pay", path).location == "section 2, Fees"
    book["META-INF/encryption.xml"] = '<encryption><CipherReference URI="o/b.xhtml"/></encryption>'
    assert reasons(path, zipped(book))[0].startswith("copy-protected")
