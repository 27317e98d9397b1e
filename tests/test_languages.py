"""Each catalogue has every message of the code and the templates, and nothing else."""

import ast
import shutil
import string
from pathlib import Path

import pytest
from babel.messages.pofile import read_po
from jinja2 import Environment, nodes

from autograder.cli.main import main
from autograder.course import language

SOURCE = Path(language.__file__).parents[1]


def messages():
    for path in SOURCE.rglob("*.py"):
        for call in (node for node in ast.walk(ast.parse(path.read_text())) if isinstance(node, ast.Call)):
            if getattr(call.func, "id", "") in ("tr", "N_") and isinstance(call.args[0], ast.Constant):
                yield call.args[0].value
    for path in SOURCE.rglob("*.html"):
        calls = Environment().parse(path.read_text()).find_all(nodes.Call)
        yield from (call.args[0].value for call in calls if getattr(call.node, "name", "") == "tr")


def fields(message):
    return {(name, spec) for _, name, spec, _ in string.Formatter().parse(message) if name is not None}


@pytest.mark.parametrize("code", language.languages()[1:])
def test_a_catalogue_is_complete(code):
    with (language.LOCALES / f"{code}.po").open("rb") as file:
        catalogue = {each.id: each.string for each in read_po(file) if each.id and each.string and not each.fuzzy}
    wanted = set(messages())
    assert len(wanted) > 400
    assert (wanted - catalogue.keys(), catalogue.keys() - wanted) == (set(), set())
    assert [english for english, words in catalogue.items() if fields(english) != fields(words)] == []


def test_a_third_language_is_one_file(tmp_path, monkeypatch, capsys):
    locales = shutil.copytree(language.LOCALES, tmp_path / "locales")
    header = 'msgid ""\nmsgstr "Content-Type: text/plain; charset=utf-8\\n"\n\n'
    (locales / "de.po").write_text(header + 'msgid "no late policy"\nmsgstr "keine Regel für Verspätungen"\n')
    monkeypatch.setattr(language, "LOCALES", locales)
    (tmp_path / "source").mkdir()
    (tmp_path / "course.toml").write_text('language = "de"')
    assert main(["-C", str(tmp_path), "late"]) == 0
    assert capsys.readouterr().out == "The course: keine Regel für Verspätungen\n"
