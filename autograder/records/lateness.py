"""A deadline, and what passing it costs."""

from datetime import UTC, datetime, timedelta
from typing import NamedTuple

from autograder.course.language import tr
from autograder.course.moments import describe_duration, find_zone
from autograder.records.facts import Policy


class Due(NamedTuple):
    """It runs to the end of its minute, and a day after it ends at the same clock time on the next date."""

    time: datetime
    zone: str | None  # None: format 1's count, to the second and in days of 24 hours

    def plus(self, length: timedelta) -> "Due":
        if self.zone is None or not length.days:
            return Due(self.time + length, self.zone)
        days = timedelta(length.days)
        clock = self.time.replace(tzinfo=UTC).astimezone(find_zone(self.zone)) + days
        # Of a time that comes twice or is skipped, the later reading makes nobody late.
        moved = max(clock.replace(fold=fold).astimezone(UTC) for fold in (0, 1))
        return Due(moved.replace(tzinfo=None) + (length - days), self.zone)

    def late_by(self, time: datetime) -> timedelta:
        ends = [each if self.zone is None else each.replace(second=0, microsecond=0) for each in (time, self.time)]
        return max(ends[0] - ends[1], timedelta(0))

    def cut_off(self, policy: Policy | None) -> "Due | None":
        return None if policy is None or policy.cutoff is None else self.plus(max(policy.cutoff, policy.grace))

    def is_cut_off(self, time: datetime, policy: Policy | None) -> bool:
        return bool((last := self.cut_off(policy)) and last.late_by(time))

    def share_lost(self, time: datetime, policy: Policy) -> float:
        if not self.plus(policy.grace).late_by(time):
            return 0.0
        days_begun = max(self.late_by(time).days, 1)
        while self.plus(timedelta(days_begun)).late_by(time):
            days_begun += 1
        return 1.0 if self.is_cut_off(time, policy) else min(1.0, days_begun * policy.percent_per_day / 100)


def describe_policy(policy: Policy | None) -> str:
    if policy is None:
        return tr("no late policy")
    parts = [tr("a grace period of {grace}", grace=describe_duration(policy.grace))] if policy.grace else []
    parts.append(tr("{percent:g}% of the score for each day begun", percent=policy.percent_per_day))
    if policy.cutoff is not None:
        cutoff = describe_duration(max(policy.cutoff, policy.grace))
        parts.append(tr("no credit when more than {cutoff} late", cutoff=cutoff))
    return tr(", ").join(parts)
