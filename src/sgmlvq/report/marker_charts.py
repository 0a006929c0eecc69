"""The charts of markers and samples."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import cache
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import LinearSegmentedColormap
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.ticker import EngFormatter, FuncFormatter, LogLocator, MaxNLocator, NullLocator

from sgmlvq.core.state import Array, FloatArray
from sgmlvq.names import annotated
from sgmlvq.report.charts import (
    BLUE,
    GREY,
    INK,
    ORANGE,
    PALE,
    colour,
    labels,
    percentages,
    rows,
    shape,
    wrapped,
)
from sgmlvq.report.page import WIDE, Chart
from sgmlvq.table import Table

#: More samples than this are drawn as pixels, to keep the SVG file small.
_DENSE = 150
#: More dots than this for one class would only cover each other, so a regular subset is drawn.
_MOST_DOTS = 5000
_MOST_NUMBERED = 24
_LEVEL_TINTS = ("#d5dbe2", "#98a4b1", "#5b6877", "#27313d")


def _strips(
    ax: Axes, values: FloatArray, members: Array, names: Sequence[Any], size: float
) -> None:
    """Draw a row of dots for each class, spread by a fixed sequence so that reruns agree."""
    for number in range(len(names)):
        own = values[(members == number) & np.isfinite(values)]
        own = own[:: len(own) // _MOST_DOTS + 1]
        spread = (np.arange(len(own)) * 0.618034 % 1 - 0.5) * 0.62
        look: dict[str, Any] = {"color": colour(number), "markersize": size, "markeredgewidth": 0}
        ax.plot(own, number + spread, "o", alpha=0.55, rasterized=len(values) > _DENSE, **look)
    rows(ax, wrapped(names))


def marker_values(ax: Axes, values: FloatArray, members: Array, names: Sequence[str]) -> None:
    """Draw the measured values of each class, with their median and quartiles."""
    _strips(ax, values, members, names, 2.2 if len(values) > _DENSE else 3.2)
    for number in range(len(names)):
        if undetected := np.count_nonzero(values[members == number] == -np.inf):
            look: dict[str, Any] = {"fontsize": "x-small", "color": GREY, "va": "center"}
            text = f"{undetected:,} below detection"
            ax.text(0.01, number - 0.42, text, transform=ax.get_yaxis_transform(), **look)
        if len(own := values[(members == number) & np.isfinite(values)]):
            low, middle, high = np.quantile(own, [0.25, 0.5, 0.75])
            across = [low, high, high, low, low, np.nan, middle, middle]
            up = number + np.array([-0.2, -0.2, 0.2, 0.2, -0.2, np.nan, -0.36, 0.36])
            ax.plot(across, up, color=INK, linewidth=0.9, zorder=3)
    known = values[np.isfinite(values)]
    if len(known) and known.min() > 0 and known.max() > 12 * np.median(known):
        ax.set_xscale("log")
        ax.set_xlabel("log scale", fontsize="small", color=GREY, labelpad=1)
        ax.xaxis.set_major_locator(
            LogLocator(subs=(1,) if known.max() > 200 * known.min() else (1, 3), numticks=5)
        )
        ax.xaxis.set_minor_locator(NullLocator())
    elif len(known) and known.min() == 0 and known.max() > 100 * max(np.median(known), 1):
        ax.set_xscale("symlog", linthresh=1, linscale=0.5)  # counts with many zeros
        ax.set_xlabel("log scale from 1", fontsize="small", color=GREY, labelpad=1)
        ax.xaxis.set_minor_locator(NullLocator())
    else:
        ax.xaxis.set_major_locator(MaxNLocator(4, steps=[1, 2, 5, 10]))
    short = EngFormatter(sep="") if np.abs(known).max(initial=0) >= 10_000 else "{:g}".format
    ax.xaxis.set_major_formatter(FuncFormatter(lambda value, _: short(value)))


def marker_levels(
    ax: Axes, codes: FloatArray, levels: Sequence[str], members: Array, names: Sequence[str]
) -> None:
    """Draw a category's make-up in each class. Its rarest levels are taken together."""
    counts = (members == np.arange(len(names))[:, None]) @ (
        codes[:, None] == np.arange(len(levels))
    ).astype(float)
    texts, most = labels(levels, 10), len(_LEVEL_TINTS)
    if len(levels) > most:
        order = np.argsort(-counts.sum(axis=0), kind="stable")
        common, rare = order[: most - 1], order[most - 1 :]
        counts = np.column_stack([counts[:, common], counts[:, rare].sum(axis=1)])
        texts = [*(texts[level] for level in common), "others"]
    shares = counts / np.maximum(counts.sum(axis=1, keepdims=True), 1)
    bars = [
        ax.barh(range(len(names)), share, 0.66, end - share, color=tint)
        for share, end, tint in zip(shares.T, shares.cumsum(axis=1).T, _LEVEL_TINTS, strict=False)
    ]
    rows(ax, wrapped(names))
    ax.set(xlim=(0, 1), xticks=[0, 0.5, 1])
    ax.xaxis.set_major_formatter(percentages())
    place: dict[str, Any] = {"loc": "upper center", "bbox_to_anchor": (0.5, 0), "borderaxespad": 2}
    ax.legend(bars, texts, ncols=2, fontsize="small", handlelength=0.8, columnspacing=1, **place)


def two_values(table: Table, name: str) -> list[float]:
    """Return the values of a numeric column that has just two, such as 0 and 1, and else none."""
    column = table.values[:, table.positions[name]]
    values = np.unique(column[~np.isnan(column)])
    return values.tolist() if len(values) == 2 and np.isfinite(values).all() else []


def marker_grid(
    table: Table, markers: Sequence[str], members: Array, names: Sequence[str], figure: Figure
) -> None:
    """Draw the first markers' values, split into the classes or the batches that `names` lists."""
    shown = markers[: 12 if len(names) <= 8 else 6]
    across = 4 if len(shown) in (4, 7, 8) or len(shown) > 9 else min(len(shown), 3)
    down = -(-len(shown) // across)
    titles = wrapped(
        (annotated(marker, table.annotations) for marker in shown), 78 // max(across, 3)
    )
    breaks = [max(text.count("\n") for text in texts) for texts in (titles, wrapped(names))]
    each = 0.9 + 0.125 * (breaks[0] + len(names) * (1 + breaks[1]))
    each += 0.3 * any(marker in table.levels or two_values(table, marker) for marker in shown)
    figure.set_size_inches(figure.get_figwidth() if shown[1:] else 4.5, down * each)
    figure.set_layout_engine("constrained", h_pad=0.07, w_pad=0.07)
    for place, (marker, title) in enumerate(zip(shown, titles, strict=True)):
        ax = figure.add_subplot(down, across, place + 1)
        values = np.asarray(table.values[:, table.positions[marker]], float)
        if marker in table.levels:
            marker_levels(ax, values, table.levels[marker], members, names)
        elif both := two_values(table, marker):
            codes = np.where(np.isnan(values), np.nan, values == both[1])
            marker_levels(ax, codes, [f"{value:g}" for value in both], members, names)
        else:
            marker_values(ax, values, members, names)
        ax.set_title(title, fontsize=8)
        if place % across:
            ax.set_yticks([])


def learned_space(
    ax: Axes,
    points: FloatArray,
    members: Array,
    prototypes: FloatArray,
    prototype_classes: Array,
    names: Sequence[Any],
) -> None:
    """Draw the samples and the numbered prototypes, along the two axes of greatest spread."""
    if points.shape[1] == 1:
        _strips(ax, points[:, 0], members, names, 4)
        places = np.column_stack([prototypes[:, 0], prototype_classes])
        order = np.argsort(prototypes[:, 0])
        boundaries = (prototypes[order[1:], 0] + prototypes[order[:-1], 0]) / 2
        for boundary in boundaries[np.diff(prototype_classes[order]) != 0]:
            ax.axvline(boundary, color=INK, linewidth=0.9, linestyle="--")
        ax.set_xlabel("Position on the learned axis (dashed: where the decision changes)")
    else:
        places = _plane(ax, points, members, prototypes, names)
    numbered = len(places) <= _MOST_NUMBERED
    for number, (place, label) in enumerate(zip(places, prototype_classes, strict=True), 1):
        look: dict[str, Any] = {"markerfacecolor": "white", "markeredgewidth": 2, "zorder": 4}
        ax.plot(*place, "o", color=colour(label), markersize=14 if numbered else 6, **look)
        if numbered:
            centred: dict[str, Any] = {"ha": "center", "va": "center_baseline", "zorder": 4}
            ax.text(place[0], place[1], str(number), fontsize=7.5, fontweight="bold", **centred)


def _plane(
    ax: Axes, points: FloatArray, members: Array, prototypes: FloatArray, names: Sequence[Any]
) -> FloatArray:
    """Draw the samples' principal plane, and return the prototypes' places in it."""
    centre = points.mean(axis=0)
    _, spread, axes = np.linalg.svd(points - centre, full_matrices=False)
    axes = axes[:2] * np.sign(axes[[0, 1], np.abs(axes[:2]).argmax(axis=1)])[:, None]
    flat, shares = (points - centre) @ axes.T, spread**2 / (spread @ spread or 1)
    keys = []
    for number in range(len(names)):
        look: dict[str, Any] = {"marker": shape(number), "color": colour(number), "linestyle": ""}
        look |= {"markeredgewidth": 0}
        own = flat[members == number].T
        ax.plot(*own, markersize=4.2, alpha=0.65, rasterized=len(flat) > _DENSE, **look)
        keys.append(Line2D([], [], **look))
    place: dict[str, Any] = {"loc": "upper left", "bbox_to_anchor": (1, 1), "frameon": False}
    ax.legend(keys, wrapped(names), ncols=-(-len(names) // 20), handletextpad=0.2, **place)
    ax.set_xlabel(f"Learned axis 1 ({shares[0]:.0%} of the spread)")
    ax.set_ylabel(f"Learned axis 2 ({shares[1]:.0%})")
    return np.asarray((prototypes - centre) @ axes.T)


#: This many dropped features and this many members are shown, and every proxy.
SHOWN = 10
LEAST_CORRELATION = 0.5


@dataclass(frozen=True)
class Row:
    """A column's relevance before and after. A dropped one may have a `proxy`, a row's number."""

    name: str
    kept: bool
    before: float
    after: float
    proxy: int | None = None
    r: float = 0.0


@dataclass(frozen=True)
class RelevanceShift:
    """Λ before and after, on `rows`: each member, followed by the features that it replaces."""

    rows: list[Row]
    before: FloatArray
    after: FloatArray


def strongest(relevances: FloatArray, among: Array, most: int) -> Array:
    """Return the places of the most relevant columns within a mask, the strongest first."""
    places = np.flatnonzero(among)
    return np.asarray(places[np.argsort(-relevances[places], kind="stable")[:most]])


def lambda_of(omega: FloatArray, columns: Array, diagonal: bool = False) -> FloatArray:
    """Return Λ = ΩᵀΩ on `columns` alone. If `diagonal`, Ω is given as one row."""
    matrix = omega[:, columns].T @ omega[:, columns]
    return np.asarray(np.diag(np.diag(matrix)) if diagonal else matrix)


def relevance_shift(
    names: Sequence[str],
    before: FloatArray,
    after: FloatArray,
    values: FloatArray,
    diagonal: bool = False,
) -> RelevanceShift:
    """Compare two Ω on the same columns, each scaled so that its whole Λ has trace one.

    A dropped column's proxy is the member that correlates most with it in `values` (z-scores).
    """
    old, new = np.square(before).sum(axis=0), np.square(after).sum(axis=0)
    members, dropped = strongest(new, new > 0, len(new)), strongest(old, new == 0, SHOWN)
    r = values[:, dropped].T @ values[:, members] / len(values)
    proxies = np.where(np.abs(r).max(axis=1) >= LEAST_CORRELATION, np.abs(r).argmax(axis=1), -1)
    rows: list[Row] = []
    order: list[int] = []

    def add(column: int, proxy: int | None = None, correlation: float = 0.0) -> None:
        shares = float(old[column]), float(new[column])
        rows.append(Row(names[column], shares[1] > 0, *shares, proxy, correlation))
        order.append(column)

    for number, member in enumerate(members):
        if number >= SHOWN and number not in proxies:
            continue
        proxy = len(rows)
        add(member)
        for place in np.flatnonzero(proxies == number):
            add(dropped[place], proxy, float(r[place, number]))
    for column in dropped[proxies < 0]:
        add(column)
    return RelevanceShift(rows, *(lambda_of(o, np.array(order), diagonal) for o in (before, after)))


SIGNED = LinearSegmentedColormap.from_list("signed", [ORANGE, "white", "#005a8f"])


def share_bars(
    ax: Axes, names: Sequence[str], shares: Sequence[float] | Array, title: str, tint: str = BLUE
) -> None:
    """Draw a labelled bar for each feature."""
    bars = ax.barh(range(len(names)), shares, 0.68, color=tint)
    texts = [f"{share:.0%}" if not 0 < share < 0.005 else f"{share:.2%}" for share in shares]
    ax.bar_label(bars, texts, padding=3, fontsize="small")
    rows(ax, labels(names, 44))
    ax.set(xlabel=title, xlim=(0, max(shares) * 1.15 or 1))
    ax.locator_params(axis="x", nbins=5, steps=[1, 2, 5, 10])
    ax.xaxis.set_major_formatter(percentages())


def relevance_matrix(ax: Axes, names: Sequence[str], matrix: FloatArray) -> None:
    """Draw part of Λ, on a scale of its own: its entries shrink as the features grow in number."""
    limit, places = float(np.abs(matrix).max()) or 1.0, np.arange(len(names))
    mesh = ax.pcolormesh(places, places, matrix, cmap=SIGNED, vmin=-limit, vmax=limit)
    short = labels(names, 26)
    rows(ax, short)
    ax.set_xticks(places, short, rotation=90)
    ax.set(xlim=(-0.5, len(names) - 0.5), ylim=(len(names) - 0.5, -0.5), aspect="equal")
    ax.tick_params(length=0, labelsize="small")
    ax.spines[:].set(visible=True, color=PALE)
    bar = ax.figure.colorbar(mesh, ax.inset_axes((1.03, 0.2, 0.035, 0.6)), format="%.2g")
    bar.set_ticks([-limit, 0, limit])
    bar.ax.tick_params(labelsize="small", length=2)
    bar.ax.spines[:].set_visible(False)


def shift_bars(ax: Axes, shift: RelevanceShift) -> None:
    """Draw each feature's relevance before and after, with a dropped one below its proxy."""
    places = np.arange(len(shift.rows))
    ax.barh(places - 0.2, [row.before for row in shift.rows], 0.4, color=PALE)
    ax.barh(places + 0.2, [row.after for row in shift.rows], 0.4, color=BLUE)
    short = labels((row.name for row in shift.rows), 36)
    for place, row in enumerate(shift.rows):
        if row.proxy is not None:
            note = f"dropped; r = {row.r:.2f} with {short[row.proxy]}"
        else:
            note = f"{row.before:.1%} → {row.after:.1%}" if row.kept else "dropped; no proxy"
        end = max(row.before, row.after), place
        ax.annotate(
            note, end, (4, 0), textcoords="offset points", va="center", fontsize="small", color=GREY
        )
    rows(ax, short)
    embolden(ax, shift)
    largest = max(max(row.before, row.after) for row in shift.rows)
    dropped = max((row.before for row in shift.rows if not row.kept), default=0)
    ax.set(xlabel="Share of the model's relevance", xlim=(0, max(1.2 * largest, 1.9 * dropped)))
    ax.xaxis.set_major_formatter(percentages())


def embolden(ax: Axes, shift: RelevanceShift) -> None:
    """Set the panel's members apart among the row labels."""
    for text, row in zip(ax.get_yticklabels(), shift.rows, strict=False):
        text.set(**{"fontweight": "bold"} if row.kept else {"color": GREY})


def shift_charts(compute: Callable[[], RelevanceShift], before: str, after: str) -> Iterator[Chart]:
    """Yield the charts `relevance_matrix` and `takeover`. The texts name the two models."""
    shift, titles = cache(compute), (f"Before: {before}", f"After: {after}")

    def matrices(figure: Figure) -> None:
        names = [row.name for row in shift().rows]
        figure.set_figheight(3.3 + 0.03 * min(max(map(len, names)), 26))
        figure.set_layout_engine("compressed", w_pad=0.08)
        left, right = figure.subplots(1, 2)
        for ax, matrix, title in (
            (left, shift().before, titles[0]),
            (right, shift().after, titles[1]),
        ):
            relevance_matrix(ax, names, matrix)
            ax.set_title(title)
        right.tick_params(labelleft=False)
        embolden(left, shift())

    def bars(figure: Figure) -> None:
        figure.set_figheight(0.8 + 0.19 * len(shift().rows))
        shift_bars(ax := figure.subplots(), shift())
        figure.legend([ax.patches[0], ax.patches[-1]], titles, loc="outside upper right", ncols=2)

    yield Chart(
        "relevance_matrix",
        "The relevance matrix, before and after",
        "The diagonal is each feature's share of the relevance. Off the diagonal, blue means that "
        "the model uses the sum of two features, and orange that it uses their difference. The "
        "panel's most relevant markers are in bold, and dropped features in grey. Each side has "
        "its own colour scale.",
        (WIDE, 4),
        matrices,
    )
    yield Chart(
        "takeover",
        "Which markers replace the dropped features",
        "A dropped feature is listed below its proxy: the member that it correlates with most (by "
        f"at least {LEAST_CORRELATION}, in either direction). Where the proxy's bar has grown, the "
        "relevance has shifted to it. This shows shared information, not a cause.",
        (WIDE, 4),
        bars,
    )
