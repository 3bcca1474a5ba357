"""Which date is a document's own: one that it states, or one in its file's name."""

from __future__ import annotations

import datetime
from collections.abc import Iterator
from pathlib import PurePosixPath
from typing import NamedTuple

import regex

from tts_rag.ingest.dates import language_of, normalise
from tts_rag.text.values.dates import Context, WrittenDate, find_dates

_TOP, _BOTTOM = 1500, 400  # characters
_LONGEST_LABEL = 80
_LONGEST_LINE = 200
_HEAD_LINES = 5
_EARLIEST_YEAR = 1980
_YEARS_AHEAD = 2

_IN_FORCE = r"""
    valid\ (?:from|as\ of|since|starting)|validity|effective(?:\ date)?|date\ effective
    |(?:takes?|taking|with|in|(?:comes?|enters?)\ into)\ (?:effect|force)|appl(?:ies|icable)\ from
    |gültig\ (?:ab|seit|vo[mn])|gueltig\ ab|gilt\ (?:ab|seit)|wirksam\ ab|mit\ wirkung|inkrafttreten
    |in\ kraft\ (?:ab|seit)|gültigkeit(?:sbeginn)?
    |en\ vigueur|(?:valable|applicable)\ (?:à\ partir|à\ compter|dès)|date\ d['’]effet
    |vigente|vigencia|vigência|e[nm]\ vigor|válid[oa]\ (?:desde|a\ partir)|in\ vigore|valid[oa]\ dal
    |geldig\ (?:vanaf|per)|ingangsdatum|gäller\ från|giltig\ från|gyldig\ fra|gælder\ fra|voimassa
    |obowiązuje\ od|ważn[ya]\ od|platn[éýá]\ od|účinnost\ od|hatályos|yürürlük\ tarihi
    |действует\ с|вступает\ в\ силу|дата\ введения|чинн(?:ий|а)\ з|berlaku(?:\ mulai|\ sejak)?
    |có\ hiệu\ lực|ισχύει\ από|ساري\ من|اعتبار(?:ًا|اً|ا)\ من|प्रभावी(?:\ तिथि)?|בתוקף\ מ
"""
_REVISED = r"""
    (?:last\ )?(?:updated?|revised|modified|edited|changed|amended)|revision(?:\ date)?|as\ of
    |stand|(?:zuletzt\ )?(?:aktualisiert|geändert|überarbeitet)|letzte\ (?:änderung|aktualisierung)
    |fassung|version\ (?:vom|of|du)|mise?\ à\ jour|actualizad[oa]|actualización|atualizad[oa]
    |atualização|aggiornat[oa]|aggiornamento|bijgewerkt|uppdaterad|opdateret|oppdatert|päivitetty
    |aktualizacja|aktualizováno|güncelleme|обновлено|редакция\ от|оновлено|diperbarui|cập\ nhật
    |آخر\ تحديث
"""
_ISSUED = r"""
    dated?|issue\ date|date\ of\ issue|issued|published|released|approved|datum|ausgabe|erstellt
    |veröffentlicht|fecha|publicado|publié|data|дата|tarih|tanggal
"""
# These may also follow their date.
_EITHER_SIDE = (
    "in[ ]Kraft|施行|発効|適用(?:開始)?|実施|改[定訂正]|生效|实施|實施|修[订訂]"
    "|시행|개정|적용|มีผล(?:บังคับใช้)?",
    "(?:最終|最后|最後)?更新|現在|時点|업데이트|수정|기준|ปรับปรุง(?:ล่าสุด)?",
    "制定|発行|作成|公開|日付|发布|發布|日期|작성|제정",
)
_LINK = r"""(?:[\s:*_,(\-–|]|(?:from|on|of|as|since|starting|the|ab|am|vom|zum|seit|dem|den|le|du|au
    |à|a|partir|compter|depuis|desde|del?|el|em|il|dal|al|op|per|с|от|dnia|từ|ngày|date)\b){0,12}"""
_FLAGS = regex.IGNORECASE | regex.VERBOSE
_BEFORE = [
    regex.compile(
        rf"(?:\b(?:{spaced}){_LINK}|(?:{unspaced})(?:年月日|期?日期?|时间|일자?|ตั้งแต่|วันที่|[\s:*】\]は、])*)$",
        _FLAGS,
    )
    for spaced, unspaced in zip((_IN_FORCE, _REVISED, _ISSUED), _EITHER_SIDE, strict=True)
]
_AFTER = [
    regex.compile(
        rf"[ )]?(?:から|より|付け?|起|부터|一部|最終|[ (])*(?:{unspaced})(?!(?:日期?|일자?)? ?:)"
    )
    for unspaced in _EITHER_SIDE
]
# What comes before a label: nothing, or another field of the same line.
_FIELD_START = regex.compile(r"(?:^|[|;,·•/(\[\t–—.。】]| -|\d)[\W_]*(?:\p{L}+ )?$")
_QUALIFIED = regex.compile(
    r"(?<!\b(?:document|publication|release|approval|first))(?<=\p{L})[ ]$", _FLAGS
)
_HAS_YEAR = regex.compile(r"\d{4}|[\d元] ?年|\d[./]\d\d?[./]\d")
_SAYS_IN_FORCE = regex.compile(rf"\b(?:{_IN_FORCE})|{_EITHER_SIDE[0]}", _FLAGS)
_WEEKDAY = regex.compile(r"(?<=[ :])\p{L}{3,10}\.?, (?:den )?$")
_OTHER_DOCUMENT = regex.compile(
    r"\b(?:became|was|were|replac\w+|supersed\w+|previous|next|ersetzt|bisherige\w*|nächste\w*)\b"
    r"[^.;|]*$|(?:次回|旧)[^。]*$",
    regex.IGNORECASE,
)
_DATELINE = regex.compile(r"(?:[\p{L} ]{2,20}, (?:den |le )?)?@(?: \p{Han}{2,4})?")
_NUMBERED_THING = regex.compile(
    r"(?:\b(?:iso|iec|din|en|rfc|no|nr|id|invoice|order|ticket|room|form|model|img|dsc|scan|win"
    r"dows|office|server)[ ._#-]*|(?<!\bfy|\bgj)(?<=[a-z])(?<!\p{L}{4}))$",
    regex.IGNORECASE,
)


class StatedDate(NamedTuple):
    iso: str
    unclear: str | None  # as it is written, if day and month may be swapped
    in_force: bool  # the text holds from that day, and was not merely written or revised on it


def stated_date(text: str, margins: str, language: str | None) -> StatedDate | None:
    """Return the date of a "valid from" or "last updated" line.

    Such lines stand at the top, in the page's margins or at the very end.
    """
    text = text.strip()
    for region in (
        text[:_TOP],
        margins[:_TOP],
        text[max(_TOP - _LONGEST_LABEL, len(text) - _BOTTOM) :],
    ):
        lines = [line for line in normalise(region).split("\n") if _might_date(line)]
        if not lines:
            continue
        language = language or language_of(text)
        found = [candidate for line in lines for candidate in _candidates(line, language)]
        if found:
            best = min(rank for rank, _, _ in found)
            # A history of revisions lists several, and the last one made this version.
            _, date, written = max((c for c in found if c[0] == best), key=lambda c: c[1].iso)
            return StatedDate(
                date.iso, written if date.unclear else None, best in (0, len(_BEFORE))
            )
    return None


def dateline(text: str, language: str | None) -> str | None:
    """Return a day that stands by itself or with a place at the head of a letter or a cover."""
    for line in normalise(text.lstrip()[:_TOP]).split("\n")[:_HEAD_LINES]:
        if len(line) > _LONGEST_LABEL or not _might_date(line):
            continue
        for date in filter(
            _is_plausible, find_dates(line, language or language_of(text), Context.LABEL)
        ):
            around = f"{line[: date.start]}@{line[date.end :]}".strip(" #*_")
            if len(date.iso) == len("2024-03-01") and _DATELINE.fullmatch(around):
                return date.iso
    return None


def date_in_name(name: str, language: str | None, text: str) -> str | None:
    """Return the date in a file's name, else that of a folder which is named by a date."""
    path = PurePosixPath(normalise(name))
    for part in (path.stem, *reversed(path.parts[1:-1])):
        if not regex.search(r"\d{4}|[\d元]年|\d\d\.\d\d", part):
            continue
        dates = [
            date
            for date in find_dates(part, language or language_of(text), Context.LABEL)
            if _is_plausible(date)
            and (part == path.stem or date.end - date.start == len(part))
            and not (date.end - date.start == 4 and _is_a_number(part, date))
        ]
        if dates:
            return max(dates, key=lambda date: len(date.iso)).iso
    return None


def _might_date(line: str) -> bool:
    """A paragraph's "as of 2016" dates a fact in it, and only a "valid from" the document."""
    if not _HAS_YEAR.search(line):
        return False
    return len(line) <= _LONGEST_LINE or _SAYS_IN_FORCE.search(line) is not None


def _candidates(line: str, language: str) -> Iterator[tuple[int, WrittenDate, str]]:
    """Labels rank by their kind, and above a sentence that says when something takes effect."""
    for date in filter(_is_plausible, find_dates(line, language, Context.LABEL)):
        before, after = line[max(0, date.start - 120) : date.start], line[date.end :]
        before = _WEEKDAY.sub("", before)
        counts = date.end - date.start == 4 and regex.match(r" \p{Ll}{3}", after)
        if counts or _OTHER_DOCUMENT.search(before):
            continue
        for rank in range(len(_BEFORE)):
            if cue := _AFTER[rank].match(after):
                rest = after[cue.end() :]
                labelled = not rest[:1].isalpha() and len(line) <= _LONGEST_LABEL
            elif cue := _BEFORE[rank].search(before):
                opens = _FIELD_START.search(before[: cue.start()]) is not None
                ends = not regex.match(r",? ?\p{Ll}{2,} \p{L}", after)
                labelled = opens and (":" in cue[0] or ends)
                if rank == len(_BEFORE) - 1:  # a "start date" or "due date" is something else's
                    labelled = labelled and not _QUALIFIED.search(before[: cue.start()])
            else:
                continue
            if labelled and (rank == 0 or len(line) <= _LONGEST_LINE):
                yield rank, date, line[date.start : date.end]
            elif rank == 0 and (len(date.iso) > 4 or date.unclear):
                yield len(_BEFORE), date, line[date.start : date.end]
            break


def _is_plausible(date: WrittenDate) -> bool:
    return _EARLIEST_YEAR <= int(date.iso[:4]) <= datetime.date.today().year + _YEARS_AHEAD


def _is_a_number(name: str, year: WrittenDate) -> bool:
    """As in "invoice-2019", "X2000" or "1920x1080"."""
    glued = regex.match(r"(?![qv]\d)[a-z]", name[year.end :], regex.IGNORECASE)
    return bool(glued or _NUMBERED_THING.search(name[: year.start].replace("_", " ")))
