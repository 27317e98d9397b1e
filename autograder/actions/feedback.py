"""`feedback/` follows every change by itself. This restores pages that were deleted, or that nbgrader wrote over."""

from autograder.actions.editing import editing
from autograder.course.folder import Course
from autograder.records.facts import GRADER


def rewrite_feedback(course: Course, name: str, only_missing: bool = False) -> int:
    """Returns how many students have a page."""
    with editing(course, GRADER, needs_folders=not only_missing) as edit:
        record, states = edit.open(name), edit.surveys[name].states
        scored = [who for who in states if record.standing(who).scored]
        for who in scored:
            is_missing = not course.path("feedback", name, who).is_dir()
            states[who].has_feedback |= is_missing
            states[who].is_laid_out &= only_missing and not is_missing and course.path("autograded", name, who).is_dir()
    return len(scored)
