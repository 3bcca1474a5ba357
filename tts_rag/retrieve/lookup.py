"""Which rows hold the codes, names and dates in a question."""

from __future__ import annotations

import functools
from collections.abc import Callable, Iterable, Sequence

import regex
from rapidfuzz import fuzz

from tts_rag.records import Passage
from tts_rag.retrieve.phrases import Phrase, Wording, cues, cues_anywhere, holds, phrase
from tts_rag.retrieve.tables import Table, column_name, date_in, is_day
from tts_rag.text.values.dates import find_dates
from tts_rag.text.values.numbers import fold_in_place
from tts_rag.text.words import stems, stop_words

_SIMILAR = 75  # per cent: "Munich" may be "München", and "Quinsted" "Quinstead"
_CODE = regex.compile(r"(?<![a-z\d])(?:[a-z]++-)*[a-z]++-?\d[a-z\d]*(?:[-./][a-z\d]+)*")
_NUMBER_OF = ("no", "nr", "number", "nummer", "numero")

Holders = dict[str, set[int]]  # for each column that a question names a key of, the rows with it


class Lookup:
    """One question's search of one table."""

    def __init__(self, question: str, language: str, table: Table) -> None:
        self._wording, self._table = Wording(question, language), table
        self._named = {c: self._wording.find(column_name(c)) for c in table.columns}
        self._holders: Holders = {}
        self._lacking = False  # a key of a column's kind was asked for, and no row has it

    def rows(self) -> list[Passage] | None:
        """The rows with every key; [] if a key is in none, and None in doubt."""
        self._dates()
        dated = bool(self._holders)
        self._codes()
        self._numbers()
        exact = bool(self._holders)
        named = self._names()
        is_sure = named or exact
        wording, table = self._wording, self._table
        wording.take(map(column_name, (*table.columns, *table.headings)))
        common = stop_words(wording.language) | {
            w for c in cues("filler", wording.language) for w in c
        }
        unknown = [at for at in sorted(wording.left) if wording.tokens[at] not in common]
        if self._lacking or self._lacks_name(unknown):
            return []
        # A word that is left over may be another row's key in other words.
        if not self._holders or (unknown and not is_sure):
            return None
        fitting = set.intersection(*self._holders.values())
        if not fitting and dated and named:  # no row for that place on that day
            return []
        if not fitting and exact and len(table.values(table.columns[0])) == len(table.rows):
            # The other key is what is asked: "Is VK-4400 a gasket?"
            fitting = self._holders.get(table.columns[0], set())
        if not fitting:
            return None
        if not exact and (
            any(map(wording.is_name, unknown)) or self._in_other_rows(unknown, fitting)
        ):
            return None
        return [table.rows[number].passage for number in sorted(fitting)]

    def _hold(self, has: Callable[[str], bool], columns: Iterable[str] | None = None) -> bool:
        """Note the rows with such a cell. Two keys of one column ask for the rows of both."""
        found: Holders = {}
        for column in columns or self._table.columns:
            cells = set(filter(has, self._table.values(column)))
            if cells:
                rows = enumerate(self._table.rows)
                found[column] = {n for n, row in rows if row.cells.get(column) in cells}
        if found:
            self._holders.setdefault(next(iter(found)), set()).update(*found.values())
        return bool(found)

    def _dates(self) -> None:
        wording, table = self._wording, self._table
        asked = find_dates(wording.text, wording.language)
        dated = [
            column
            for column in (table.columns if asked else ())
            if any(date_in(cell, wording.language) for cell in table.values(column))
        ]
        # A row for a period also holds the days that it does not name.
        if not dated or any(_is_called(column, "periods") for column in dated):
            return
        for date in asked:
            has = functools.partial(is_day, date.readings, wording.language)
            wording.take_span(date.start, date.end)
            if not self._hold(has, dated) and len(dated) == 1:
                is_key = dated[0] == table.columns[0] or bool(date.readings[0].day)
                all_read = all(date_in(cell, wording.language) for cell in table.values(dated[0]))
                self._lacking |= is_key and all_read and len(asked) == 1

    def _codes(self) -> None:
        wording = self._wording
        asked = [phrase(match[0]) for match in _CODE.finditer(fold_in_place(wording.text))]
        cells = (cell for column in self._table.columns for cell in self._table.values(column))
        series = {phrase(cell)[0] for cell in cells if _is_code(cell)}
        for letters, digits in zip(wording.tokens, wording.tokens[1:], strict=False):
            spaced = len(letters) > 1 and letters in series and digits.isdigit()  # "VK 4400"
            if spaced and not any(holds(code, (letters, digits)) for code in asked):
                asked.append((letters, digits))
        missing = []
        for code in (code for code in asked if wording.find(code)):
            if self._hold_phrase(code):
                wording.take([code])
            elif any(self._is_series(column, code) for column in self._table.columns):
                missing.append(code)
        self._lacking |= bool(missing) and len(missing) == len(asked)

    def _hold_phrase(self, key: Phrase) -> bool:
        """A cell that is the key comes before those that only contain it."""
        return self._hold(lambda cell: phrase(cell) == key) or self._hold(
            functools.partial(_contains, key)
        )

    def _is_series(self, column: str, code: Phrase) -> bool:
        """Whether the column lists single codes like this one: no ranges and no "VK-44xx"."""
        cells = self._table.values(column)
        if not all(_is_code(cell) and "xx" not in cell.lower() for cell in cells):
            return False
        return any(
            _shape(own) == _shape(code) or (own[0] == code[0] and len(own) <= len(code) + 1)
            for own in map(phrase, cells)
        )

    def _numbers(self) -> None:
        """A plain number is a key after the first column's name: "order 10442", "part 4400"."""
        wording, column = self._wording, self._table.columns[0]
        for place in self._named[column]:
            at = place.stop + ("".join(wording.tokens[place.stop : place.stop + 1]) in _NUMBER_OF)
            if at in wording.left and (number := wording.tokens[at]).isdigit():
                wording.left.remove(at)
                if not self._hold(functools.partial(_contains, (number,)), [column]):
                    cells = self._table.values(column)
                    alike = all(cell.isdigit() and len(cell) == len(number) for cell in cells)
                    # Round numbers may be the steps of a scale: "weight 15" between 10 and 20.
                    self._lacking |= alike and not all(cell[-1] in "05" for cell in cells)

    def _names(self) -> bool:
        """Hold the cells that the question names. Return whether it writes them all as names."""
        wording, as_names = self._wording, []
        common = stop_words(wording.language)
        cells = {phrase(c) for column in self._table.columns for c in self._table.values(column)}
        headers = set(map(column_name, self._table.columns))
        for key in sorted(filter(wording.find, cells - headers), key=lambda k: (-len(k), k)):
            if (
                key[0][0].isdigit()
                or all(token in common for token in key)
                or len("".join(key)) < 2
            ):
                continue
            if places := wording.take([key]):
                # "Manager" may be meant by "Senior manager" too.
                self._hold(functools.partial(_contains, key))
                as_names.append(wording.is_name(places[0].start))
        return bool(as_names) and all(as_names)

    def _lacks_name(self, unknown: Sequence[int]) -> bool:
        """Whether a name of a column's kind, as in "the Zorwick depot", is in no row."""
        wording = self._wording
        name = [at for at in unknown if wording.is_name(at)]
        if not name or name[-1] - name[0] >= len(name) or wording.text.istitle():
            return False
        if any(wording.written(at).isupper() for at in name):  # "UK" may be written out
            return False
        words = tuple(wording.tokens[at] for at in name)
        before = tuple(wording.tokens[max(name[0] - 2, 0) : name[0]])
        if any(holds(before, cue) for cue in cues("which", wording.language)):  # "which Acme depot"
            return False
        for column, places in self._named.items():
            cells = self._table.values(column)
            beside = any(name[0] == place.stop or name[-1] + 1 == place.start for place in places)
            is_person = len(name) > 1 and _is_called(column, "people") and not self._holders
            is_person = is_person and all(
                len(phrase(cell)) > 1 and cell.istitle() for cell in cells
            )
            if column not in self._holders and (beside or is_person) and _lists_names(cells):
                rest = [at for at in unknown if at not in name]
                return not (self._resembles(words) or self._in_other_rows(rest, set()))
        return False

    def _resembles(self, name: Phrase) -> bool:
        known = {w for row in self._table.rows for cell in row.cells.values() for w in phrase(cell)}
        last = name[-1]  # a first name has too many forms
        return any(word[0] == last[0] and fuzz.ratio(word, last) >= _SIMILAR for word in known)

    def _in_other_rows(self, places: Sequence[int], fitting: set[int]) -> bool:
        """Whether one of these words is in the table, but in none of the fitting rows."""
        if not places:
            return False
        inside: set[str] = set()
        outside: set[str] = set()
        for number, row in enumerate(self._table.rows):
            for cell in row.cells.values():
                (inside if number in fitting else outside).update(phrase(cell))
        asked = stems(self._wording.tokens[at] for at in places)
        return bool(asked & stems(outside) - stems(inside))


def _contains(key: Phrase, cell: str) -> bool:
    return holds(phrase(cell), key)


def _is_called(column: str, kind: str) -> bool:
    return any(holds(phrase(column), cue) for cue in cues_anywhere(kind))


def _is_code(cell: str) -> bool:
    tokens = phrase(cell)
    return bool(_CODE.fullmatch(fold_in_place(cell))) and tokens.count(tokens[0]) == 1


def _shape(code: Phrase) -> list[tuple[bool, int]]:
    return [(token.isalpha(), len(token)) for token in code]


def _lists_names(cells: Sequence[str]) -> bool:
    """Whether all are capitalised, with no acronym and no row for "All others"."""
    return all(
        cell[0].isupper() and not cell.isupper() and phrase(cell)[:1] not in cues_anywhere("others")
        for cell in cells
    )
