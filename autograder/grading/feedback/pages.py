"""Renders an attempt's feedback: small, offline, and with no script."""

from markupsafe import Markup

from autograder.course.folder import Course
from autograder.course.moments import describe_moment
from autograder.course.templating import templates_of
from autograder.grading.feedback.markdown import render_markdown
from autograder.grading.feedback.view import sections
from autograder.records.results import Detail
from autograder.records.standing import Standing
from autograder.records.weighing import Weighed

_templates = templates_of("autograder.grading.feedback", markdown=render_markdown)


def render_feedback(
    course: Course, standing: Standing, weighed: Weighed, detail: Detail, template: str = "page.html"
) -> dict[str, Markup]:
    """By notebook. `body.html` is the same without the page around it; it needs `feedback.css`."""
    render, time = _templates.get_template(template).render, weighed.time and describe_moment(course, weighed.time)
    shared = {"standing": standing, "weighed": weighed, "time": time}
    return {it.name: Markup(render(notebook=it, sections=sections(it, weighed), **shared)) for it in detail}
