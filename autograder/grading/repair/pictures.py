"""Puts a written answer's pictures into its text, so that whoever marks it sees them."""

import base64
import mimetypes
import posixpath
import re
from urllib.parse import unquote

from autograder.course.files import Files
from autograder.grading.repair.reading import PICTURE_TYPES
from autograder.grading.repair.rebuild import Placed

_PICTURE = re.compile(
    r"""!\[[^\]\n]{0,200}\]\(<?([^()<>\n]{1,300})>?\)|<img\b[^<>]{0,200}?src=["']([^"'<>]{1,300})["'][^<>]{0,200}>"""
)


def with_pictures(placed: Placed, files: Files) -> str:
    """Pasted ones, and files that were handed in beside the notebook. Each is shown once."""
    pasted = {f"attachment:{name}": bundle for name, bundle in placed.cell.get("attachments", {}).items()}
    shown = set()

    def inline(found: re.Match[str]) -> str:
        name = posixpath.normpath(unquote(found[1] or found[2]))
        kind = mimetypes.guess_type(name)[0]
        if name in pasted and name not in shown:
            kind, data = next(iter(pasted[name].items()))
        elif name in files and kind in PICTURE_TYPES and name not in shown:
            data = base64.b64encode(files[name]).decode()
        else:
            return f"`{found[0]}`"
        shown.add(name)
        return f"![](data:{kind};base64,{data})"

    return _PICTURE.sub(inline, placed.answer)
