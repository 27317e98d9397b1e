"""How each LMS names the files in its download."""

import re
from collections.abc import Callable
from datetime import UTC, datetime, tzinfo

from msgspec import Struct

from autograder.course.moments import read_timestamp

_EXCHANGE = re.compile(r"(.+?)\+[^+]+\+(\d{4}-\d\d-\d\d \d\d:\d\d:[\d.]+(?: [+-]?\w+)?)(?:\+[\w=-]+)?")
_MOODLE = re.compile(r"((.*?)_(\d+)_assignsubmission)_[a-z]+_?(.*)")
_BLACKBOARD = re.compile(r"(.+?)_(?:attempt|尝试)_(\d{4}(?:-\d\d){5})(?:_(.+)|\.txt)")
_BRIGHTSPACE = re.compile(r"(\d+)-\d+ - (.+?) - (\w{3} \d\d?, \d{4}) (\d{3,4}) ([AP]M)(?: - (.+))?")
_CANVAS = re.compile(r"(([^\WA-Z]+?)(_LATE|_late)?_(\d+))_(?:(\d+)_(.+)|((?:text|link)\.html))")
_CANVAS_ANONYMOUS = re.compile(r"((LATE_)?anon_([A-Za-z0-9]{5}))_(\d+)_(.+)")

FILES = "files"  # the origin of work whose names follow no LMS's pattern
RECEIPT = "blackboard-receipt.txt"


class Label(Struct, frozen=True, omit_defaults=True):
    """What a file's name says about the attempt that it belongs to."""

    origin: str
    key: str  # what this system calls the student
    name: str = ""
    time: datetime | None = None
    late: bool | None = None
    serial: int = 0
    prefix: str = ""  # how a feedback file's name must start for the system to take it back


Reading = tuple[Label, str]  # with the file's own name, which is empty for a folder


def read_label(part: str, zone: tzinfo) -> Reading | None:
    """Times without a zone are in `zone`."""

    def moment(text: str, form: str) -> datetime:
        return datetime.strptime(text, form).replace(tzinfo=zone).astimezone(UTC).replace(tzinfo=None)

    try:
        return _exchange(part) or _moodle(part) or _timed(part, moment) or _canvas(part)
    except (ValueError, OverflowError):  # it only looked like a date
        return None


def _exchange(part: str) -> Reading | None:
    found = _EXCHANGE.fullmatch(part)
    return (Label("exchange", found[1], time=read_timestamp(found[2].encode())), "") if found else None


def _moodle(part: str) -> Reading | None:
    found = _MOODLE.fullmatch(part)
    return (Label("moodle", found[3], found[2], prefix=f"{found[1]}_file/"), found[4]) if found else None


def _timed(part: str, moment: Callable[[str, str], datetime]) -> Reading | None:
    if found := _BLACKBOARD.fullmatch(part):  # the key is `{assignment}_{username}`, and both may hold underscores
        return Label("blackboard", found[1], time=moment(found[2], "%Y-%m-%d-%H-%M-%S")), found[3] or RECEIPT
    if found := _BRIGHTSPACE.fullmatch(part):
        time = moment(f"{found[3]} {found[4]:0>4} {found[5]}", "%b %d, %Y %I%M %p")
        prefix = part.removesuffix(found[6]) if found[6] else f"{part}/"
        return Label("brightspace", found[1], found[2], time, prefix=prefix), found[6] or ""
    return None


def _canvas(part: str) -> Reading | None:
    if found := _CANVAS_ANONYMOUS.fullmatch(part):
        prefix = f"{found[1]}_{found[4]}_"
        return Label("canvas-anonymous", found[3], late=bool(found[2]), serial=int(found[4]), prefix=prefix), found[5]
    if found := _CANVAS.fullmatch(part):
        prefix = f"{found[1]}_{found[5]}_" if found[5] else ""
        label = Label("canvas", found[4], found[2], late=bool(found[3]), serial=int(found[5] or 0), prefix=prefix)
        return label, found[6] or found[7]
    return None
