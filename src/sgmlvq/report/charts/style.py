"""The colours and labels that all plots share."""

import textwrap
from collections.abc import Iterable
from typing import Any

from matplotlib.axes import Axes
from matplotlib.ticker import FuncFormatter, NullLocator

from sgmlvq.names import tell_apart

BLUE, ORANGE, GREEN, PURPLE = "#0072b2", "#d55e00", "#009e73", "#71208a"
INK, GREY, PALE = "#1d2733", "#6b7683", "#c9d0d8"
#: Okabe and Ito's palette, with grey for the yellow that is lost on white paper.
_COLOURS = (BLUE, ORANGE, GREEN, "#cc79a7", "#e69f00", "#56b4e9", "#4d4d4d", "#aaaaaa")
_SHAPES = "os^DvPX<>"
_DASHES = ("-", "--", "-.")


def colour(number: int) -> str:
    """Return a class's colour."""
    return _COLOURS[number % len(_COLOURS)]


def shape(number: int) -> str:
    """Return a class's marker, so that colour is never the only difference."""
    return _SHAPES[number % len(_SHAPES)]


def dashes(number: int) -> Any:
    """Return a class's line style."""
    return _DASHES[number % len(_DASHES)]


def labels(names: Iterable[Any], most: int = 30) -> list[str]:
    """Return names that are short and distinct, and that matplotlib shows as they are."""
    short = []
    for name in names:
        text = "".join(sign if sign.isprintable() else " " for sign in str(name))
        tail = most // 3  # isoforms and probes often differ only at the end
        short.append(text if len(text) <= most else f"{text[: most - tail - 1]}…{text[-tail:]}")
    return [text.replace("$", r"\$") for text in tell_apart(short)[0]]


def wrapped(names: Iterable[Any], width: int = 22) -> list[str]:
    """Return the names on as many lines as they need. Only a whole paragraph is shortened."""
    # A line break must not part a dollar sign from the backslash that escapes it.
    plain = (label.replace(r"\$", "$") for label in labels(names, 120))
    return [textwrap.fill(text, width).replace("$", r"\$") for text in plain]


def percentages() -> FuncFormatter:
    """Return ticks that show shares as percentages. Room for labels beyond 100% has no text."""
    return FuncFormatter(lambda share, _: f"{100 * share:.3g}%" if share < 1.001 else "")


def rows(ax: Axes, names: list[str]) -> None:
    """Label a row for each name, the first at the top."""
    ax.set_yticks(range(len(names)), names)
    ax.set_ylim(len(names) - 0.4, -0.6)
    ax.tick_params(axis="y", length=0)


def size_axis(ax: Axes, least: int, most: int) -> None:
    """Spread out the small sizes, where most happens."""
    steps = [1, 2, 3, 4, 5, 6, 8, 10, 15, 20, 30, 50] if most <= 100 else [1, 2, 5, 10, 20, 50]
    steps += [factor * 10**power for power in range(2, 6) for factor in (1, 3)]
    inner = [step for step in steps if least * 1.1 < step < most / 1.15]
    ticks = sorted({least, *inner, most})
    ax.set_xscale("log")
    ax.set_xticks(ticks, [f"{tick:,}" for tick in ticks])
    ax.xaxis.set_minor_locator(NullLocator())
    ax.set_xlim(least / 1.1, most * 1.1)
