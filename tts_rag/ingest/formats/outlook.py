"""Outlook's .msg files."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

import compressed_rtf
import oxmsg

from tts_rag.ingest.documents import File, Member, Reading, Skipped
from tts_rag.ingest.formats.mail import Mail, write_mail
from tts_rag.ingest.formats.rtf import write_rtf
from tts_rag.ingest.options import ReadOptions

# MAPI's numbers for a message's and an attachment's properties.
_RTF_BODY, _IN_REPLY_TO, _RECIPIENTS, _CONTENT_ID, _NAME = 0x1009, 0x1042, 0x0E04, 0x3712, 0x3001


def read_msg(file: File, options: ReadOptions) -> Iterator[Reading | Member]:
    message = oxmsg.Message.load(str(file.path))
    details, html = message.properties, message.html_body
    body = html or message.body or ""
    if not body and (packed := details.binary_prop_value(_RTF_BODY)):
        source = compressed_rtf.decompress(packed).decode("latin-1")
        body = write_rtf(source, options.hidden_text).text
    attached = [one for one in message.attachments if not _is_decoration(one, html or "")]
    mail = Mail(
        message.subject,
        message.sender or "",
        details.str_prop_value(_RECIPIENTS) or "",
        date=message.sent_date.date().isoformat() if message.sent_date else None,
        in_thread=bool(details.str_prop_value(_IN_REPLY_TO)),
        body=body,
        is_html=bool(html),
        attachments=((_name(one), one.file_bytes) for one in attached if one.file_bytes),
    )
    yield from write_mail(file, mail, options)
    for one in attached:
        if not one.file_bytes:
            reason = "an attached Outlook item or a link. Save it as a file of its own."
            yield Skipped(f"{file.path}/{_name(one)}", reason)


def _name(attachment: Any) -> str:
    return attachment.file_name or attachment.properties.str_prop_value(_NAME) or "attachment"


def _is_decoration(attachment: Any, html: str) -> bool:
    content_id = attachment.properties.str_prop_value(_CONTENT_ID)
    return bool(content_id) and f"cid:{content_id}" in html
