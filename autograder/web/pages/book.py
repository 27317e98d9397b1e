"""The book, at the root."""

from flask import Blueprint, abort, redirect, render_template, request, send_from_directory, url_for
from flask.typing import ResponseReturnValue

from autograder.course.language import BOOK_LANGUAGES
from autograder.web.context import server

blueprint = Blueprint("book", __name__)


@blueprint.get("/")
@blueprint.get("/<path:name>")
def page(name: str = "") -> ResponseReturnValue:
    book = server().book
    if book is None:
        if name and name.split("/")[0] not in BOOK_LANGUAGES:
            abort(404)
        return render_template("no-book.html"), 404 if name else 200
    if request.path.endswith("/"):
        name = f"{name.rstrip('/')}/index.html".lstrip("/")
    elif name in BOOK_LANGUAGES:  # its pages' links are relative
        return redirect(url_for(".page", name=f"{name}/"))
    return send_from_directory(book, name)
