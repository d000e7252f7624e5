"""The look that all figures share."""

import io
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any

import matplotlib
import seaborn as sns
from matplotlib.figure import Figure
from matplotlib.font_manager import get_font_names
from PIL import Image

# Without its yellow, which is faint on white.
COLOURS = [sns.color_palette("colorblind")[at] for at in (0, 1, 2, 3, 4, 5, 7, 9, 6)]
MARKERS = "osD^vP*X<>"
# In inches. A page's text is a little narrower, so lettering stays legible in print.
PAGE_WIDTH = 6.5
DPI = 130
SEQUENTIAL = "viridis"
EXPLANATION = "Nothing to show"
# Any of these that is installed supplies the Chinese, Japanese and Korean that the first lacks.
FONTS = ("DejaVu Sans", "Noto Sans CJK JP", "Arial Unicode MS", "WenQuanYi Zen Hei")


@contextmanager
def theme() -> Iterator[None]:
    """Draw and save figures within this. It leaves a notebook's own settings as they were."""
    with matplotlib.rc_context():
        sns.set_theme("notebook", "whitegrid", "colorblind", "DejaVu Sans", 0.9, color_codes=False)
        matplotlib.rcParams["font.family"] = list(filter(get_font_names().__contains__, FONTS))
        matplotlib.rcParams["text.parse_math"] = False  # A user's $ is a dollar.
        matplotlib.rcParams["pdf.fonttype"] = 42  # Publishers refuse the default, Type 3.
        yield


def panels(
    n_rows: int, n_columns: int, width: float, height: float, **sharing: Any
) -> tuple[Figure, Any]:
    """A figure of the given size in inches, and its grid of axes."""
    figure = Figure(figsize=(width, height), layout="constrained")
    return figure, figure.subplots(n_rows, n_columns, squeeze=False, **sharing)


def explanation(text: str) -> Figure:
    """In place of a figure that has nothing to show."""
    figure = Figure(figsize=(PAGE_WIDTH, 0.6), label=EXPLANATION)
    figure.text(0.5, 0.5, text, ha="center", va="center")
    return figure


def is_explanation(png: bytes) -> bool:
    """A document that includes the figure needs its file, but the report leaves it out."""
    return Image.open(io.BytesIO(png)).info.get("Title") == EXPLANATION


def styles(methods: Sequence[str]) -> dict[str, dict[str, Any]]:
    """A method and its -R form share a colour and marker; the plain one is hollow and dashed."""
    families = list(dict.fromkeys(name.removesuffix("-R") for name in methods))
    looks = {}
    for name in methods:
        at, plain = families.index(name.removesuffix("-R")), f"{name}-R" in methods
        looks[name] = {
            "color": COLOURS[at % len(COLOURS)],
            "marker": MARKERS[at % len(MARKERS)],
            "linestyle": "--" if plain else "-",
            "markerfacecolor": "white" if plain else COLOURS[at % len(COLOURS)],
        }
    return looks


def shared_legend(figure: Figure) -> Figure:
    """One legend beside all panels, with each label once."""
    entries = {
        label: handle
        for axes in figure.axes
        for handle, label in zip(*axes.get_legend_handles_labels(), strict=True)
    }
    figure.legend(entries.values(), entries, loc="outside right upper", frameon=False)
    return figure


def laid_out(figure: Figure) -> Figure:
    """Fix the layout. Otherwise each file that is saved repeats it, and draws the figure twice."""
    if engine := figure.get_layout_engine():
        figure.set_dpi(DPI)
        engine.execute(figure)
        figure.set_layout_engine(None)
    return figure


def image_bytes(figure: Figure, kind: str = "png") -> bytes:
    """Equal figures give equal bytes."""
    buffer = io.BytesIO()
    metadata = {"CreationDate": None} if kind == "pdf" else {"Title": figure.get_label() or None}
    figure.savefig(buffer, format=kind, dpi=DPI, metadata=metadata)
    return buffer.getvalue()
