"""What the columns of a class list are called, in the systems and languages that we know."""

import re

from autograder.records.students import letters

# Where a sheet has several headings for one field, the one listed first wins.
_HEADINGS = {
    "id": "SIS User ID, 学号, 学号/工号, 学工号, 学生学号, 學號, Student ID, Student number, Student No, ID number, "
    "Student ID number, 学生 ID, 学生编号, ID号, OrgDefinedId, SID, Matriculation number, 工号",
    "bare_id": "ID",
    "username": "SIS Login ID, Username, Login ID, Login, NetID, 用户名, 账号",
    "email": "Email address, Email, Mail, 电子邮件地址, 电子邮件, 电子邮箱, 邮箱, Email地址",
    "name": "Full name, Student name, 姓名, 学生姓名, 全名, Student, Name, 学生",
    "last_name": "Last name, Surname, Family name, 姓氏, 姓",
    "first_name": "First name, Given name, 名字, 名",
    "section": "Section",
    "participant": "Identifier, 识别码, 标识符",
    "grade": "Grade, 成绩, 评分",
    "maximum": "Maximum grade, 最高成绩, 最高分",
    "handed_in": "Last modified (submission), 最后修改（学生）, 最后修改（提交）",
}
_KNOWN = {field: [letters(each) for each in listed.split(", ")] for field, listed in _HEADINGS.items()}
KEYS = ("id", "bare_id", "username", "email", "participant")  # any of these can tell students apart


def find_columns(row: list[str], id_heading: str = "") -> dict[str, int]:
    """The place of each field whose heading is in this row."""
    places: dict[str, int] = {}
    for spell in (letters, _without_remark):
        for place, heading in enumerate(row):
            places.setdefault(spell(heading), place)
    known = _KNOWN | {"id": [letters(id_heading)]} if id_heading else _KNOWN
    found = {field: [places[each] for each in headings if each in places] for field, headings in known.items()}
    return {field: candidates[0] for field, candidates in found.items() if candidates}


def _without_remark(heading: str) -> str:
    """As in `学号（必填）`. A number in brackets is no remark: it marks one of Canvas's assignments."""
    return letters(re.sub(r"[(（]\D*[)）]", "", heading))


def system_of(header: list[str], columns: dict[str, int]) -> str:
    """The LMS that wrote these headings, or nothing."""
    headings = {letters(heading) for heading in header}
    if "bare_id" in columns and ("sisloginid" in headings or "sisuserid" in headings):
        return "canvas"
    if {"bare_id", "section"} <= columns.keys() and "id" not in columns and "student" in headings:
        return "canvas"
    if "participant" in columns or headings & {"idnumber", "lastdownloadedfromthiscourse"}:
        return "moodle"
    if "username" in columns and (
        headings & {"lastaccess", "availability", "上次访问"} or any(re.search(r"\|\s*\d+", each) for each in header)
    ):
        return "blackboard"
    return ""
