"""Sorts a download's files into attempts, and finds whose each one is."""

import re
from collections import defaultdict
from dataclasses import dataclass, field
from datetime import tzinfo
from functools import cache, partial

from autograder.lms.collect.downloads import DAMAGE, Entry, Parts
from autograder.lms.collect.layouts import FILES, RECEIPT, Label, read_label
from autograder.lms.collect.names import ids_in, likely_owners, owner_of
from autograder.records.students import Roster, letters

_LARGEST_RECEIPT = 2**20


@dataclass
class Bundle:
    label: Label
    shown: str  # the name in the download by which the instructor will know it
    entries: list[tuple[Parts, Entry]] = field(default_factory=list)  # each with its path within the attempt
    student: str | None = None


def sort_entries(entries: list[Entry], roster: Roster, zone: tzinfo) -> list[Bundle]:
    bundles: dict[object, Bundle] = {}
    loose = []
    read = cache(partial(read_label, zone=zone))
    for entry in entries:
        readings = ((place, found) for place, part in enumerate(entry.parts) if place and (found := read(part)))
        place, (label, own_name) = next(readings, (0, (Label(FILES, ""), "")))
        # A name inside a student's own folder or zip is theirs to choose, and says nothing about whose it is.
        if not place or any(roster.by_id(part) or _is_own_zip(roster, part) for part in entry.parts[1:place]):
            loose.append(entry)
            continue
        bundle = bundles.setdefault((label.origin, label.key, label.time), Bundle(label, entry.parts[place]))
        bundle.label = max(bundle.label, label, key=lambda each: each.serial)
        bundle.entries.append((tuple(filter(None, (own_name, *entry.parts[place + 1 :]))) or entry.parts[-1:], entry))
    labelled = list(bundles.values())
    if any(bundle.label.origin == "brightspace" for bundle in labelled):
        loose = [entry for entry in loose if entry.parts[-1] != "index.html"]
    _identify(labelled, roster)
    return _without_bare_receipts(labelled) + _sort_loose(loose, roster)


def _is_own_zip(roster: Roster, part: str) -> bool:
    return part.lower().endswith(".zip") and bool(ids_in(roster, part))


def _identify(bundles: list[Bundle], roster: Roster) -> None:
    guessed = []
    for bundle in bundles:
        if bundle.label.origin == "blackboard":
            bundle.label = Label("blackboard", _username(bundle, roster), time=bundle.label.time)
        label = bundle.label
        bundle.student = roster.by_alias(label.origin, label.key)
        if bundle.student is None and label.origin in ("blackboard", "exchange"):
            bundle.student = roster.by_handle(label.key)
        elif bundle.student is None:
            bundle.student = _by_lms_name(label, roster)
            guessed.append(bundle)
    claims = defaultdict(set)
    for bundle in bundles:
        claims[bundle.label.origin, bundle.student].add(bundle.label.key)
    for bundle in guessed:  # two accounts with one name: at least one is not the student on our roster
        if len(claims[bundle.label.origin, bundle.student]) > 1:
            bundle.student = None


def _by_lms_name(label: Label, roster: Roster) -> str | None:
    student = owner_of(roster, label.name) or roster.by_name(label.name)
    if label.origin != "canvas":
        return student
    # The number may be the school's own id, in a name that only resembles Canvas's; a short one may be chance.
    numbered = roster.by_id(label.key)
    if numbered and (
        letters(label.name) in roster.students[numbered].spellings() or len(label.key) > 5 and not student
    ):
        student = numbered
    return None if student is None or roster.has_alias(student, "canvas") else student


def _username(bundle: Bundle, roster: Roster) -> str:
    head = bundle.label.key
    endings = [head[underscore.end() :] for underscore in re.finditer("_", head)]
    for parts, entry in bundle.entries:
        if parts == (RECEIPT,) and not entry.problem and entry.size < _LARGEST_RECEIPT:
            try:
                first_line = entry.read().partition(b"\n")[0].decode(errors="replace")
            except DAMAGE:
                break
            if stated := [ending for ending in endings if f"({ending})" in first_line]:
                return stated[0]
    return next((ending for ending in endings if roster.by_handle(ending)), head)


def _without_bare_receipts(bundles: list[Bundle]) -> list[Bundle]:
    """A receipt is kept only when it is all that a student has, so that it never displaces work."""
    work = [[each for each in bundle.entries if each[0] != (RECEIPT,)] for bundle in bundles]
    with_work = {bundle.label.key for bundle, entries in zip(bundles, work, strict=True) if entries}
    for bundle, entries in zip(bundles, work, strict=True):
        if bundle.label.key in with_work:
            bundle.entries = entries
    return [bundle for bundle in bundles if bundle.entries]


def _sort_loose(entries: list[Entry], roster: Roster) -> list[Bundle]:
    """Each file goes to the student named by the outermost part of its path that names one."""
    ids, hints = cache(partial(ids_in, roster)), cache(partial(likely_owners, roster))
    below: defaultdict[Parts, set[str]] = defaultdict(set)
    for entry in entries:
        for place in range(1, len(entry.parts)):
            below[entry.parts[:place]].update(*map(hints, entry.parts[place:]))

    def is_wrapper(folder: Parts) -> bool:
        """The download or a class's folder may carry a number that is an id only by chance."""
        own = set(hints(folder[-1]))
        others = below[folder] - own
        if not own or len(folder) == 1:
            return bool(others)
        return len(others) > 1 and not roster.by_id(folder[-1])

    wrapper = cache(is_wrapper)
    owner = cache(partial(owner_of, roster))
    bundles: dict[tuple[str | None, str], Bundle] = {}
    for entry in entries:
        parts = entry.parts
        inside = [place for place in range(len(parts)) if not wrapper(parts[: place + 1])]
        named = next((place for place in inside if ids(parts[place])), None)
        hinted = next((place for place in inside if place and hints(parts[place])), None)
        place = (hinted or _stranger(parts, inside)) if named is None else named
        student, shown = owner(parts[place]) if named is not None else None, "/".join(parts[1 : place + 1]) or parts[0]
        bundle = bundles.setdefault(
            (student, "" if student else shown), Bundle(Label(FILES, shown), shown, [], student)
        )
        bundle.entries.append((parts[place:], entry))
    return list(bundles.values())


def _stranger(parts: Parts, inside: list[int]) -> int:
    """Where one unknown person's work most likely starts: their zip, else the first thing below the class's folder."""
    zips = [place for place in inside if place and parts[place].lower().endswith(".zip")]
    return zips[0] if zips else inside[0] or max(1, len(parts) - 2)
