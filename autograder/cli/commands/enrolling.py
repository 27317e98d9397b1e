"""`roster` and `links`."""

import os
import sys
from argparse import Namespace

from autograder.actions.enrolling import import_roster, set_base, student_links
from autograder.cli.lines import show, write_out
from autograder.course.folder import Course
from autograder.course.language import some, tr
from autograder.lms.export.plain import defused, write_csv
from autograder.records.students import require_student


def roster(course: Course, arguments: Namespace) -> int:
    done = import_roster(course, arguments.actor, arguments.file, arguments.id_column, arguments.lookalikes)
    counts = {"added": len(done.added), "updated": len(done.updated), "unchanged": done.unchanged}
    show(tr("Students: {added} added, {updated} updated, {unchanged} unchanged.", **counts))
    labels = tr("Added: "), tr("Updated: "), tr("Not in this file, and still enrolled: ")
    groups = zip(labels, (done.added, done.updated, done.absent), strict=True)
    show(*(f"  {label}{some(students, limit=5)}" for label, students in groups if students))
    if done.left_out:
        show(tr("Left out:"), *(f"  {doubt}" for doubt in done.left_out))
        return 0 if any(counts.values()) else 1
    show(tr("Next: softmax-course release ASSIGNMENT --due TIME"))
    return 0


def links(course: Course, arguments: Namespace) -> None:
    chosen = [require_student(course, text).id for text in arguments.replace]
    if arguments.base:
        set_base(course, arguments.actor, arguments.base)
    urls = student_links(course, arguments.actor, chosen or None, replace=bool(chosen) or arguments.replace_all)
    rows = [(defused(student), urls[student]) for student in chosen or urls]
    write_out(write_csv([("student_id", "url"), *rows]).replace("\r\n", os.linesep).encode())
    if not urls:
        print(tr("The roster is empty. Add students with `softmax-course roster FILE`."), file=sys.stderr)
