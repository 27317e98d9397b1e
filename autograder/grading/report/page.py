"""The class report: one page with no script and no outside request. It names no student, so it can go on a slide."""

from collections import Counter

from autograder.course.templating import templates_of
from autograder.grading.feedback.markdown import render_markdown
from autograder.grading.report.summary import Summary
from autograder.records.standing import Status

_templates = templates_of(__package__, markdown=render_markdown, figure=lambda value: f"{round(value, 1):g}")


def render_report(summary: Summary) -> str:
    counts = Counter(each.status for each in summary.standings)
    return _templates.get_template("report.html").render(
        counts=[(status.label, counts[status]) for status in Status if counts[status]],
        late=sum(each.is_late for each in summary.standings),
        **summary._asdict(),
    )
