"""Lists an assignment's submissions in nbgrader's exchange."""

import glob
import os
from pathlib import Path

from autograder.course.errors import CourseError
from autograder.course.folder import Course
from autograder.course.language import tr
from autograder.lms.collect.downloads import Download, Entry

DEFAULT_ROOT = "/usr/local/share/nbgrader/exchange"  # nbgrader's


def exchange_entries(course: Course, assignment: str, download: Download) -> list[Entry]:
    root = course.config.ExchangeCollect.get("root") or course.config.Exchange.get("root") or DEFAULT_ROOT
    inbound = course.folder / root / course.layout.course_id / "inbound"
    if not course.layout.course_id or not inbound.is_dir():
        message = tr(
            "This course has no nbgrader exchange at {inbound}. Name the zip or folder to collect: "
            "`softmax-course collect {assignment} PATH`."
        )
        raise CourseError(message.format(inbound=inbound, assignment=assignment))
    entries = []
    for folder in sorted(inbound.glob(f"*+{glob.escape(assignment)}+*")):
        try:
            if folder.is_symlink() or not folder.is_dir():
                raise OSError(tr("it is not a folder"))
            found = download.entries(folder)
        except OSError as error:
            download.notes.append(tr("{folder} was left out: {error}", folder=folder, error=error))
            continue
        entries += [entry._replace(parts=(inbound.name, *entry.parts)) for entry in found]
        if (owner := _other_owner(folder)) and not folder.name.startswith(f"{owner}+"):
            download.notes.append(tr("{name} was written by the user {owner}.", name=folder.name, owner=owner))
    return entries


def _other_owner(folder: Path) -> str:
    """Anyone can write to the exchange under any name, so its owner is worth a look."""
    try:
        return "" if folder.stat().st_uid == os.getuid() else folder.owner()
    except KeyError:  # an account that this machine does not know, as under JupyterHub in containers
        return ""
