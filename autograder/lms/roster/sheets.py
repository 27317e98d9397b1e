"""Finds the table of students in a CSV or xlsx file, however it was saved."""

import csv
import io
import itertools
import re
import warnings
import zipfile
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from autograder.course.errors import CourseError
from autograder.course.files import Readable
from autograder.course.language import tr
from autograder.lms.roster.decoding import decode
from autograder.lms.roster.headings import KEYS, find_columns, system_of

MAX_MB = 50
MAX_UNPACKED_MB = 250
MAX_ROWS = 100_000
MAX_COLUMNS = 2_000
MAX_TITLE_ROWS = 30
ENCODINGS = ["utf_8", "utf_16", "utf_32", "gb18030", "cp1252"]
_DELIMITERS = ",;\t|，"
_OLD_EXCEL = b"\xd0\xcf\x11\xe0"


@dataclass
class Sheet:
    header: list[str]
    columns: dict[str, int]
    rows: list[tuple[int, list[str]]]  # each with its line number, and as long as the header or longer
    delimiter: str = ","
    encoding: str = "utf-8-sig"  # in which to write it back

    @property
    def system(self) -> str:
        return system_of(self.header, self.columns)

    def cell(self, row: list[str], field: str) -> str:
        return " ".join(row[self.columns[field]].split()) if field in self.columns else ""


def read_sheets(path: Readable, id_heading: str = "") -> list[Sheet]:
    """Never empty: a text file gives one sheet, and a workbook each of its visible sheets that lists students."""
    try:
        with path.open("rb") as file:
            content = file.read(MAX_MB * 2**20 + 1)
        if len(content) > MAX_MB * 2**20:
            raise ValueError(tr("it is larger than {max_mb} MB", max_mb=MAX_MB))
        if content.startswith(_OLD_EXCEL):
            raise ValueError(
                tr("it is an old-style or password-protected workbook; save it as a plain .xlsx or as CSV")
            )
        read = _read_workbook if content.startswith(b"PK\3\4") else _read_text
        sheets = list(read(content, id_heading))
    except (ValueError, csv.Error) as error:
        raise CourseError(tr("Cannot read {path}: {error}.", path=path, error=error)) from error
    if not sheets:
        wanted = id_heading or "Student ID, ID, Username, Email, 学号"
        message = tr("{path} has no column of ids. Its first {count} rows need a heading such as: {wanted}.")
        advice = tr("`roster --id-column HEADING` names another.")
        raise CourseError(message.format(path=path, count=MAX_TITLE_ROWS, wanted=wanted), advice)
    return sheets


def _read_text(content: bytes, id_heading: str) -> Iterator[Sheet]:
    decoded = decode(content, ENCODINGS)
    if decoded is None:
        raise ValueError(tr("it is neither CSV text nor an xlsx workbook"))
    text = str(decoded).replace("\0", "")

    def rows(delimiter: str) -> Iterator[list[str]]:
        is_padded = f'{delimiter} "' in text
        return csv.reader(io.StringIO(text, newline=""), delimiter=delimiter, skipinitialspace=is_padded)

    delimiter = max(_DELIMITERS, key=lambda each: len(_find_header(rows(each), id_heading)[1]))
    for sheet in _as_sheet(rows(delimiter), id_heading):
        for line, row in sheet.rows:
            if any(delimiter in row[place] and len(row[place].splitlines()) > 1 for place in sheet.columns.values()):
                raise ValueError(tr("row {line} opens a quotation mark and never closes it", line=line))
        sheet.delimiter = delimiter
        sheet.encoding = "utf-16" if "16" in decoded.encoding else sheet.encoding
        if not decoded.bom and decoded.encoding in ("utf_8", "ascii"):
            sheet.encoding = "utf-8"
        yield sheet


def _read_workbook(content: bytes, id_heading: str) -> Iterator[Sheet]:
    import openpyxl

    try:
        if sum(info.file_size for info in zipfile.ZipFile(io.BytesIO(content)).infolist()) > MAX_UNPACKED_MB * 2**20:
            raise ValueError(tr("it unpacks to more than {max_unpacked_mb} MB", max_unpacked_mb=MAX_UNPACKED_MB))
        with warnings.catch_warnings(action="ignore"):  # about styles, which do not matter here
            for page in openpyxl.load_workbook(io.BytesIO(content), read_only=True, data_only=True).worksheets:
                if page.sheet_state == "visible":
                    page.reset_dimensions()  # many programs state them wrongly
                    yield from _as_sheet(([_shown(cell) for cell in row] for row in page.rows), id_heading)
    except (zipfile.BadZipFile, KeyError, OSError, SyntaxError) as error:
        raise ValueError(tr("it is not a whole xlsx workbook")) from error


def _shown(cell: Any) -> str:
    """As Excel shows it: 123 in the format 00000 is 00123. Excel keeps 15 digits, so a longer number is not whole."""
    value = cell.value
    if isinstance(value, int | float) and abs(value) >= 1e15:
        return f"{value:E}"
    if isinstance(value, int | float) and value == int(value):
        return str(int(value)).zfill(len(cell.number_format) if re.fullmatch("0+", cell.number_format) else 0)
    return "" if value is None else str(value)


def _find_header(rows: Iterator[list[str]], id_heading: str) -> tuple[int, dict[str, int]]:
    top = (find_columns(row[:MAX_COLUMNS], id_heading) for row in itertools.islice(rows, MAX_TITLE_ROWS))
    keys = {"id"} if id_heading else set(KEYS)
    headers = [(place, columns) for place, columns in enumerate(top) if keys & columns.keys()]
    return max(headers, key=lambda header: len(header[1]), default=(0, {}))


def _as_sheet(source: Iterator[list[str]], id_heading: str) -> Iterator[Sheet]:
    numbered = ((line, row[:MAX_COLUMNS]) for line, row in enumerate(source, 1) if any(map(str.strip, row)))
    rows = list(itertools.islice(numbered, MAX_ROWS + 1))
    if len(rows) > MAX_ROWS:
        raise ValueError(tr("it has more than {max_rows:,} rows", max_rows=MAX_ROWS))
    place, columns = _find_header((row for _, row in rows), id_heading)
    if not columns:
        return
    header = rows[place][1]
    key = header[next(columns[field] for field in KEYS if field in columns)]
    if header.count(key) > 1:
        raise ValueError(tr("two columns are headed “{key}”; put all students in one", key=key))
    body = [(line, row + [""] * (len(header) - len(row))) for line, row in rows[place + 1 :] if row != header]
    yield Sheet(header, columns, body)
