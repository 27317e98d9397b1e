"""What a student may know about their own work. Every student page and reply shows only this."""

from typing import Literal, NamedTuple

from autograder.course.language import points, tr
from autograder.records.standing import Standing, Status

State = Literal["missing", "held", "grading", "delayed", "automatic", "published"]


class Progress(NamedTuple):
    state: State
    summary: str
    seen: Standing  # without marks until they are published

    @property
    def shows_scores(self) -> bool:
        return self.seen.history.terms.rules.shows_results


def progress_of(standing: Standing, is_delayed: bool) -> Progress:
    terms = standing.history.terms
    seen = standing if terms.rules.published else standing.before_publication()
    state: State = "published" if terms.rules.published else "automatic"
    if seen.status == Status.EXCUSED:
        return Progress(state if seen.attempts else "missing", tr("You are excused from this assignment."), seen)
    if not seen.attempts:
        return Progress("missing", tr("Not handed in yet."), seen)
    if not terms.rules.shows_results:
        return Progress("held", tr("Handed in. Your instructor will publish the result."), seen)
    if seen.scored is None or seen.scored.result is None or not seen.attempts[-1].is_current:
        if seen.history.failures or is_delayed:
            return Progress("delayed", tr("Handed in. Grading is delayed; your work is safe."), seen)
        return Progress("grading", tr("Handed in. Grading…"), seen)
    if terms.rules.published and seen.status == Status.GRADED:
        summary = tr("Grade: {score} / {most}", score=points(seen.score), most=points(terms.max_score))
    elif seen.scored.void == "unreadable":
        summary = " ".join(map(str, seen.scored.result.doubts))
    else:
        summary = seen.scored.outcome
    return Progress(state, summary, seen)
