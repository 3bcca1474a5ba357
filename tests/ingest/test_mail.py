import datetime
from email.message import EmailMessage

import msgforge
import pytest

from tests.ingest.helpers import documents, lines, reasons, source
from tts_rag import InputError
from tts_rag.ingest import limits
from tts_rag.ingest.formats.rtf import write_rtf

SUBJECT, SENDER = "Yard gate", "Jörg <desk@example.org>"
FEES = b"Item,Fee\nKey,12"


def eml(body, subject=SUBJECT, html=None, attached=()):
    mail = EmailMessage()
    mail["Subject"], mail["From"], mail["Date"] = subject, SENDER, "Fri, 1 Mar 2024 09:30:00 +0100"
    mail.set_content(body)
    if html:
        mail.add_alternative(html, "html")
    for name, content in attached:
        mail.add_attachment(content, "application", "octet-stream", filename=name)
    return mail.as_bytes()


def msg(body, subject=SUBJECT, html=None, attached=()):
    sender, sent = ("desk@example.org", "Jörg"), datetime.datetime(2024, 3, 1, 12)
    mail = msgforge.Message(subject, text_body=body, html_body=html, sender=sender, sent=sent)
    for name, content in attached:
        mail.attach_bytes(name, content)
    return mail.as_bytes()


@pytest.fixture(params=[eml, msg])
def mail(request, tmp_path):
    def save(*parts, **more):
        path = tmp_path / f"a.{request.param.__name__}"
        path.write_bytes(request.param(*parts, **more))
        return path

    return save


def test_attachments_share_the_vote_date_and_sender_of_their_mail(mail):
    path = mail("It closes at 19:00.", attached=[("../fees.csv", FEES), ("run.exe", b"MZ")])
    letter, table = (document.source for document in documents(path))
    assert (letter.title, letter.date) == (SUBJECT, "2024-03-01")
    assert letter.text.endswith("<desk@example.org>\n\nIt closes at 19:00.")
    assert "Jörg" in letter.metadata["from"]
    assert (table.id, table.text) == (f"{path.name}/fees.csv", "Item: Key; Fee: 12")
    assert (table.origin, table.date, table.metadata) == (path.name, letter.date, letter.metadata)
    assert reasons(path)[0].startswith("unsupported type (.exe)")


def test_html_is_read_once_and_without_its_hidden_text(mail):
    path = mail("Open at 7.", html='<p>Open at <b>7</b>.</p><p style="display:none">Never.</p>')
    assert lines(path)[2:] == ["Open at 7."]


def test_a_body_and_rich_text_have_the_limit_of_other_markup(mail, tmp_path, monkeypatch):
    monkeypatch.setattr(limits, "LARGEST_TEXT", 1000)
    assert reasons(mail("Open.", html="<p>Open.</p>" * 100))[0].startswith("too large")
    rich = "{\\rtf1 " + "Open. " * 200 + "}"
    assert reasons(tmp_path / "a.rtf", rich)[0].startswith("too large")
    with pytest.raises(InputError, match="too large"):
        write_rtf(rich, False)  # as the body of a .msg file is


OUTLOOK = "From: Ann <a@example.org>\nSent: 1 March 2024 09:30\nTo: Desk\nSubject: Yard gate\n\n"


@pytest.mark.parametrize(
    "history",
    [
        "On Fri, 1 Mar 2024 at 09:30, Ann <a@example.org> wrote:\n> It closes at 19:00.\n>> Or 17?",
        "Am 01.03.2024 um 09:30 schrieb Ann:\n\n> It closes at 19:00.",
        "2024年3月1日(金) 9:30 Ann <a@example.org>:\n> It closes at 19:00.",
        f"-----Original Message-----\n{OUTLOOK}It closes at 19:00.",
        "Von: Ann\nGesendet: 1. März 2024 09:30\nAn: Desk\nBetreff: Yard gate\n\nAt 19:00.",
    ],
    ids=["Gmail", "Thunderbird", "Japanese", "Outlook", "German Outlook"],
)
def test_what_a_reply_quotes_is_not_its_own_word(mail, history):
    body = f"No, at 20:00.\n\n{history}"
    assert lines(mail(body, "Re: Yard gate"))[2:] == ["No, at 20:00."]
    assert "19:00" in source(mail(body, "Re: Yard gate"), hidden_text=True).text
    assert "19:00" in source(mail(body, "Fwd: Yard gate")).text


@pytest.mark.parametrize(
    "history",
    [
        '<div class="gmail_quote">Ann wrote:<blockquote>At 19:00.</blockquote></div>',
        '<blockquote type="cite">At 19:00.</blockquote>',
        f"<hr><div>{OUTLOOK.replace('<', '&lt;').replace(chr(10), '<br>')}</div><p>At 19:00.</p>",
    ],
    ids=["Gmail", "Apple", "Outlook"],
)
def test_nor_is_what_it_quotes_in_html(mail, history):
    assert lines(mail("", "RE: Yard gate", f"<p>At 20:00.</p>{history}"))[2:] == ["At 20:00."]


def test_answers_between_quoted_lines_are_kept(mail):
    path = mail("> When?\nAt 20:00.\n> Where?\nIn the yard.", "Re: Yard gate")
    assert lines(path)[2:] == ["At 20:00.", "In the yard."]


def test_a_replys_own_fields_are_kept(mail):
    own = ["Contact: desk@example.org", "When: 4 March 2024 10:00", "Where: Yard", "Fee: 5"]
    assert lines(mail("\n".join([*own, "", OUTLOOK, "Old."]), "Re: Yard gate"))[2:] == own


def test_a_mail_in_a_mail_is_read_to_a_stated_depth(tmp_path):
    content = eml("The key costs 12 euros.")
    for _ in range(5):
        content = eml("See this.", attached=[("b.eml", content)])
    innermost = documents(tmp_path / "a.eml", content)[-1].source
    assert innermost.text.endswith("12 euros.") and innermost.origin == "a.eml"
    deeper = eml("See this.", attached=[("b.eml", content)])
    assert "over the limit of 5 levels" in reasons(tmp_path / "a.eml", deeper)[0]


@pytest.mark.parametrize(
    "save",
    [
        lambda text: text.encode("cp1252"),
        lambda text: text.replace("\n", "\r\n").encode("utf-8-sig"),
        lambda text: f"From desk Fri Mar 1\n{text}".encode(),
    ],
)
def test_a_mail_that_names_no_character_set_or_date(tmp_path, save):
    body = "La crème brûlée est servie à côté de la fenêtre."
    found = source(tmp_path / "a.eml", save(f"Date: soon\nSubject: Menu\n\n{body}"))
    assert (found.text, found.date) == (f"# Menu\n\n{body}", None)
