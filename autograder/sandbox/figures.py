"""Draws matplotlib's figures as a kernel does, in less time."""

import contextlib
import gc
import io
import logging
import math
import sys
from typing import Any

from IPython.core.formatters import DisplayFormatter

# Older matplotlib sees only the first face of Noto's collection, which has the same characters.
_CHINESE_FONTS = ("Noto Sans CJK SC", "Noto Sans CJK JP", "Source Han Sans SC", "WenQuanYi Micro Hei", "SimHei")
# IPython's two printers of PNG with their usual options; a notebook that asks for anything else gets just that.
_SCALES, _AS_USUAL = {"print_figure": 1, "retina_figure": 2}, {"fmt": "png", "base64": True, "bbox_inches": "tight"}
_ROOM_INCHES, _MARGIN_INCHES = 1.5, 0.1


class Formatter(DisplayFormatter):
    draws, has_skipped = True, False

    def format(self, obj: object, include: Any = None, exclude: Any = None) -> tuple[dict[str, Any], dict[str, Any]]:
        if isinstance(obj, figure := getattr(sys.modules.get("matplotlib.figure"), "Figure", ())):
            if not self.draws:
                Formatter.has_skipped = True
                return {"text/plain": repr(obj)}, {}
            printer = self.formatters["image/png"].type_printers.get(figure)
            with contextlib.suppress(Exception):  # the usual way will report it
                is_usual = printer.keywords.items() <= _AS_USUAL.items()
                if is_usual and not (include or exclude) and (picture := _cropped(obj, _SCALES[printer.func.__name__])):
                    return {"text/plain": repr(obj), "image/png": picture}, {}
        return super().format(obj, include, exclude)


def _cropped(figure: Any, scale: int = 1) -> bytes | None:
    """A tight box lays the figure out three times. This draws it once, and gives None where that would not do."""
    from PIL import Image

    if _follows_the_page(figure):
        return None
    dpi = scale * figure.dpi
    page = figure.bbox_inches.frozen().padded(_ROOM_INCHES)
    colours = {"facecolor": figure.get_facecolor(), "edgecolor": "none"}
    figure.canvas.print_figure(pixels := io.BytesIO(), format="raw", dpi=dpi, bbox_inches=page, **colours)
    size = figure.canvas.renderer.buffer_rgba().shape[1::-1]
    drawn, ink = Image.frombuffer("RGBA", size, pixels.getvalue()), _inked_box(pixels.getvalue(), size[0])
    if ink is None or not figure.axes or not _holds_all(figure, page.transformed(figure.dpi_scale_trans)):
        return None
    margin = round(_MARGIN_INCHES * dpi)
    # Axes without a frame count too, or a mark on a white image would lose its place in it.
    frames = (scale * axes.bbox.extents + _ROOM_INCHES * dpi for axes in figure.axes if axes.get_visible())
    boxes = [ink, *((x0, drawn.height - y1, x1, drawn.height - y0) for x0, y0, x1, y1 in frames)]
    left, top = (round(min(box[side] for box in boxes)) - margin for side in (0, 1))
    right, bottom = (round(max(box[side] for box in boxes)) + margin for side in (2, 3))
    if min(left, top, drawn.width - right, drawn.height - bottom) < 0:
        return None
    drawn.crop((left, top, right, bottom)).save(picture := io.BytesIO(), "png")
    return picture.getvalue()


def _inked_box(pixels: bytes, width: int) -> tuple[int, int, int, int] | None:
    """Around all that differs from the corner."""
    import numpy as np

    colours = np.frombuffer(pixels, np.uint32).reshape(-1, width)
    is_ink = colours != colours[0, 0]
    columns, rows = (np.flatnonzero(is_ink.any(axis)).tolist() for axis in (0, 1))
    return (columns[0], rows[0], columns[-1] + 1, rows[-1] + 1) if rows else None


def _follows_the_page(figure: Any) -> bool:
    """Whether anything is placed from the page's edges, and so would move out with them."""
    from matplotlib.text import Text

    if figure.legends or figure.images or figure.patch.get_linewidth():
        return True
    artists = figure.get_children()
    for axes in figure.axes:
        artists += [*axes.get_children(), axes.xaxis.label, axes.yaxis.label]
    systems = (getattr(each, name, "") for each in artists for name in ("xycoords", "anncoords"))
    is_wrapped = any(isinstance(each, Text) and each.get_wrap() for each in artists)
    return is_wrapped or any("figure " in each for it in systems for each in _as_words(it))


def _as_words(system: object) -> list[str]:
    """An annotation's coordinates are a name, one for each direction, or an object."""
    return [each for each in (system if isinstance(system, tuple) else [system]) if isinstance(each, str)]


def _holds_all(figure: Any, page: Any) -> bool:
    """What lies wholly off the page leaves no ink at its edge. Measuring axes is slow, so only their boxes count."""
    from matplotlib.axes import Axes
    from matplotlib.patches import Patch
    from matplotlib.spines import Spine

    renderer = figure.canvas.get_renderer()
    artists = (each for each in figure.get_default_bbox_extra_artists() if not isinstance(each, Spine))
    boxes = [it.bbox if isinstance(it, Axes) else it.get_tightbbox(renderer) for it in artists]
    for axes in figure.axes:
        labels = axes.title, axes._left_title, axes._right_title, axes.xaxis.label, axes.yaxis.label
        boxes += [label.get_window_extent(renderer) for label in labels if label.get_text()]
        if axes.axison:  # a spine's own measure would lay out its ticks
            boxes += map(Patch.get_window_extent, axes.spines.values())
    return all(page.contains(*box.p0) and page.contains(*box.p1) for box in boxes if box and math.isfinite(box.width))


def rehearse() -> None:
    """The first figure and the first formula each take as long again as any other, and forks need not pay that."""
    if not (pyplot := sys.modules.get("matplotlib.pyplot")):
        return
    with contextlib.suppress(Exception), contextlib.ExitStack() as after:  # the cell that draws will say what is wrong
        after.callback(gc.collect)  # with the two below, it closes the font files, which forks must not share
        after.callback(sys.modules["matplotlib.font_manager"]._get_font.cache_clear)
        after.callback(sys.modules["matplotlib.mathtext"].MathTextParser._parse_cached.cache_clear)
        _cropped(_sample(pyplot))


def _sample(pyplot: Any) -> Any:
    from matplotlib.backends.backend_agg import FigureCanvasAgg

    axes = FigureCanvasAgg(pyplot.Figure()).figure.subplots()
    axes.semilogy([1, 100], "o-", label="line")
    axes.legend()
    return axes.figure


def draw_once(pyplot: Any) -> None:
    """After each cell pyplot draws every figure, though an inline one is about to be drawn again to be shown."""
    draw_all = pyplot.draw_all

    def draw_if_needed(force: bool = False) -> None:
        may_move = "matplotlib.animation" in sys.modules  # this drawing runs an animation's first frame
        if force or may_move or "inline" not in pyplot.get_backend():
            draw_all(force)

    pyplot.draw_all = draw_if_needed


def draw_chinese() -> None:
    """The student's machine had a font for it. The last resort here, so other text is drawn as it was."""
    fonts = sys.modules["matplotlib.font_manager"]
    manager = fonts.fontManager
    logging.getLogger(fonts.__name__).setLevel(logging.ERROR)  # or each label would complain that SimHei is missing
    find, installed = getattr(manager, "_find_fonts_by_props", None), set(manager.get_font_names())
    if find and (family := next((each for each in _CHINESE_FONTS if each in installed), None)):
        font = manager.findfont(fonts.FontProperties(family=[family]))
        manager._find_fonts_by_props = lambda *args, **kwargs: [*dict.fromkeys([*find(*args, **kwargs), font])]
