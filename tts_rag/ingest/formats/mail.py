"""Mail: what its sender wrote, and its attachments. A reply's quotation is not its own word."""

from __future__ import annotations

import dataclasses
import email
import email.policy
import functools
import io
import mimetypes
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Any

from tts_rag.errors import InputError
from tts_rag.ingest import limits
from tts_rag.ingest.decoding import detect
from tts_rag.ingest.documents import Document, File, Layout, Member, Reading, Skipped
from tts_rag.ingest.draft import Draft, tidy, whole_document
from tts_rag.ingest.formats.html import write_page
from tts_rag.ingest.options import ReadOptions

_REPLY = re.compile(
    r"\s*(?:\[[^\]]*\] *)?(?:re|aw|sv|antw|odp|r|res|ответ|回复|答复|回覆|返信) ?[:：]", re.I
)
_FORWARD = re.compile(
    r"\s*(?:\[[^\]]*\] *)?(?:fwd?|wg|tr|rv|vs|vb|enc|i|pd|转发|轉寄|転送) ?[:：]", re.I
)
_QUOTED_HTML = "blockquote[type=cite], .gmail_quote, .yahoo_quoted, .moz-cite-prefix"
# In any language: the fields that Outlook copies, or "On … 2024 at 9:30, Ann wrote:".
_FIELD = re.compile(r"[^\W\d][^:：\d]{0,19}[:：]")
_SENT = re.compile(rf"{_FIELD.pattern}.{{0,60}}(?:\d{{4}}|/\d\d\b).{{0,20}}\d[:.]\d\d")
_ADDRESS_OR_TIME = r"(?=[^\n]{0,200}(?:\w@\w|\d:\d\d))"
_ATTRIBUTION = (
    rf"^(?=[^\n]{{0,80}}\d{{4}}){_ADDRESS_OR_TIME}[^\n>][^\n]{{0,200}}\n?[^\n]{{0,60}}[:：]"
)
_QUOTATION = re.compile(rf"(?:{_ATTRIBUTION}\s*)?(?:^>[^\n]*\n)+", re.MULTILINE)
_SIGNATURES = (".p7s", ".asc")


@dataclass(frozen=True, slots=True)
class Mail:
    subject: str
    sender: str
    recipients: str
    date: str | None
    in_thread: bool
    body: str
    is_html: bool
    attachments: Iterable[tuple[str, bytes]]


def read_eml(file: File, options: ReadOptions) -> Iterator[Reading | Member]:
    content = file.path.read_bytes().removeprefix(b"\xef\xbb\xbf").lstrip()
    message: Any = email.message_from_bytes(content, policy=email.policy.default)
    if not message.keys():
        raise InputError("not a mail: it has no headers. Give it the ending of its real type.")
    if message.get_content_subtype() in ("encrypted", "pkcs7-mime", "x-pkcs7-mime"):
        raise InputError("encrypted. Save a decrypted copy.")
    parts = list(_parts(message))
    bodies = [part for part in parts if _is_body(part)]
    sent = message["date"] and message["date"].datetime
    is_html = any(part.get_content_subtype() == "html" for part in bodies[:1])
    mail = Mail(
        subject=str(message["subject"] or ""),
        sender=str(message["from"] or ""),
        recipients=str(message["to"] or ""),
        date=sent.date().isoformat() if sent else None,
        in_thread="in-reply-to" in message,
        body="\n\n".join(map(_decoded, bodies)),
        is_html=is_html,
        attachments=(_attached(p) for p in parts if not _is_body(p) and not _is_decoration(p)),
    )
    yield from write_mail(file, mail, options)


def write_mail(file: File, mail: Mail, options: ReadOptions) -> Iterator[Reading | Member]:
    limits.require_size(len(mail.body), limits.LARGEST_TEXT)
    subject, sender = tidy(mail.subject), tidy(mail.sender)
    replies = (mail.in_thread or _REPLY.match(subject)) and not _FORWARD.match(subject)
    unquoted = bool(replies) and not options.hidden_text
    body = re.sub("\r\n?", "\n", mail.body)
    if mail.is_html:
        draft = Draft()
        write_page(body, draft, options.hidden_text, _QUOTED_HTML if unquoted else "")
        body = draft.text
    if unquoted:
        body = _without_history(f"{body}\n", subject)
    head = [f"# {subject}" if subject else "", f"From: {sender}" if sender else ""]
    text = "\n\n".join(filter(None, [*head, body.strip()])) or "(no subject)"
    fields = {"date": mail.date, "from": sender, "to": tidy(mail.recipients)}
    fields = {name: value for name, value in fields.items() if value}
    layout, letter = Layout(unit="paragraph"), None
    for reading in whole_document(file, text, layout, subject or None, fields=fields):
        letter = reading.source if isinstance(reading, Document) else letter
        yield reading
    assert letter is not None
    letter = dataclasses.replace(letter, text="")
    for name, content in mail.attachments:
        name = name.replace("\\", "/").rpartition("/")[2]
        if not content:
            yield Skipped(f"{file.path}/{name}", "empty, or only a link to a file")
        elif not name.lower().endswith(_SIGNATURES):
            yield Member(name, len(content), functools.partial(io.BytesIO, content), letter)


def _without_history(body: str, subject: str) -> str:
    body = body[: _copied_header(body, re.split("[:：]", subject)[-1].strip())]
    body = _QUOTATION.sub("\n", body)
    return re.sub(rf"{_ATTRIBUTION}\s*\Z", "", body, flags=re.MULTILINE)


def _copied_header(body: str, topic: str) -> int:
    """Find a sender and a time of sending, under a rule or above the mail's own subject."""
    found = list(re.finditer(r"\S.*", body))
    lines = [line[0].rstrip() for line in found]
    for n, line in enumerate(lines[1:], start=1):
        if not (_SENT.match(line) and _FIELD.match(lines[n - 1])):
            continue
        if n > 1 and lines[n - 2].startswith(("----", "____")):
            return found[n - 2].start()
        for field in filter(_FIELD.match, lines[n + 1 : n + 12]):
            if topic and field.endswith(topic):
                return found[n - 1].start()
            if _SENT.match(field):  # the first was the reply's own
                break
    return len(body)


def _parts(part: Any) -> Iterator[Any]:
    """Yield the leaves, and of one text's alternatives only the richest."""
    if part.get_content_maintype() != "multipart" or not part.is_multipart():
        yield part
        return
    inner = list(part.iter_parts())
    if part.get_content_subtype() == "alternative":
        readable = [
            p for p in inner if p.is_multipart() or (_is_body(p) and p.get_payload().strip())
        ]
        inner = readable[-1:]
    for one in inner:
        yield from _parts(one)


def _is_body(part: Any) -> bool:
    is_text = part.get_content_type() in ("text/plain", "text/html")
    return is_text and not part.is_attachment() and not part.get_filename()


def _is_decoration(part: Any) -> bool:
    """As a logo in a signature is."""
    shown_inline = "content-id" in part and not part.is_attachment()
    return part.get_content_maintype() == "image" and shown_inline


def _attached(part: Any) -> tuple[str, bytes]:
    name, kind = part.get_filename() or "attachment", part.get_content_type()
    if kind == "message/rfc822":
        return f"{name.removesuffix('.eml')}.eml", part.get_payload(0).as_bytes()
    ending = "" if "." in name else mimetypes.guess_extension(kind) or ""
    return name + ending, part.get_payload(decode=True) or b""


def _decoded(part: Any) -> str:
    content: bytes = part.get_payload(decode=True)
    # Mailers name a narrower character set than they write, or none.
    declared = part.get_content_charset("")
    try:
        text = content.decode("cp1252" if declared == "iso-8859-1" else declared)
    except (LookupError, UnicodeError):
        found = detect(content)
        text = content.decode(found.name if found else "utf-8", "replace")
    if part.get_param("format", "") == "flowed":
        text = re.sub(r"(?m)^((?!>|-- \r?$).*) \r?\n(?!>)", r"\1 ", text)
    return text
