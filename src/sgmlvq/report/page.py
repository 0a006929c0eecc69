"""A report as one HTML file that holds its figures, its style and its script."""

import base64
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from jinja2 import Environment, FileSystemLoader, StrictUndefined
from markupsafe import Markup, escape

from sgmlvq import __version__
from sgmlvq.core.state import Array
from sgmlvq.io.files import write_text
from sgmlvq.names import annotated, counted
from sgmlvq.report.canvas import save_charts
from sgmlvq.report.prototypes import measured
from sgmlvq.report.section import Section, T
from sgmlvq.report.words import CITATION

TEMPLATES = [Path(__file__).parent / "templates"]


def percent(share: float) -> str:
    """Round a share, but never to 0% or 100% unless it is exactly that."""
    if 0 < share < 0.005 or 0.995 <= share < 1 - 1e-9:
        return "<1%" if share < 0.5 else ">99%"
    return f"{share:.0%}"


def flags(text: str) -> Markup:
    """Escape a message, and set its flags as code, so that no line breaks within one."""
    return Markup(re.sub(r"(?<= )--[a-z][a-z-]*", r"<code>\g<0></code>", str(escape(text))))


def environment(annotations: Mapping[str, str]) -> Environment:
    """Return the templates, with the filters and macros that all pages share."""
    templates = Environment(
        loader=FileSystemLoader(TEMPLATES),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    templates.filters |= {"counted": counted, "flags": flags, "percent": percent}
    templates.filters["named"] = lambda name: annotated(name, annotations)
    templates.filters["measured"] = measured
    templates.filters["two"] = "{:z.2f}".format
    templates.globals |= {"version": __version__, "citation": CITATION}
    templates.globals["parts"] = templates.get_template("parts.html").module
    return templates


def draw_sections(sections: Sequence[Section[T]], results: T, figures: Path) -> None:
    """Draw the charts of the sections that apply into the folder `figures`."""
    for section in sections:
        if section.applies(results):
            save_charts(section.charts(results), figures)


def write_sections(
    sections: Sequence[Section[T]],
    results: T,
    figures: Path,
    target: Path,
    shared: Mapping[str, Any],
) -> None:
    """Write a page of the sections that apply, with the charts that were drawn into `figures`.

    Every template sees the values in `shared`, which must include the page's `title`.
    Its `annotations`, if any, are the display names that the filter `named` adds to features.
    """
    templates, pictures = environment(shared.get("annotations", {})), read_pictures(figures)
    parts: Any = templates.globals["parts"]
    shown = []
    for section in (section for section in sections if section.applies(results)):
        charts = {c.name: parts.chart(c, pictures[c.name]) for c in section.charts(results)}
        values = {**shared, "results": results, "charts": charts, "pictures": pictures}
        markup = templates.get_template(section.template).render(values, **section.values(results))
        shown.append((section, Markup(markup)))
    write_text(target, templates.get_template("sections.html").render(shared, sections=shown))


#: Page pixels per figure point. At this scale, a figure's text is as large as its caption.
_ZOOM = 1.7


@dataclass(frozen=True)
class Picture:
    """A figure's SVG."""

    svg: str

    @property
    def width(self) -> int:
        """Its width on the page, in pixels."""
        return round(_ZOOM * float(re.findall(r'width="([\d.]+)pt"', self.svg)[0]))

    @property
    def address(self) -> str:
        """The whole figure as a `data:` address. In an `img`, nothing in it can run."""
        packed = re.sub(r"\n *", " ", self.svg)
        return "data:image/svg+xml;base64," + base64.b64encode(packed.encode()).decode()

    @property
    def inline(self) -> Markup:
        """The figure as markup, whose numbered points the size control can reach."""
        svg = re.sub(
            r'<g id="point-(\d+)"', r'<g data-point="\1"', self.svg[self.svg.index("<svg") :]
        )
        return Markup(re.sub(r'<g id="[^"]*"', "<g", svg))  # matplotlib has escaped all text


def read_pictures(folder: Path) -> dict[str, Picture]:
    """Return each figure in the folder, by name."""
    return {path.stem: Picture(path.read_text("utf-8")) for path in sorted(folder.glob("*.svg"))}


def scaled(values: Sequence[float] | Array, first: float, last: float) -> list[int]:
    """Return places in a thumbnail: 0 for `first` and 100 for `last`, and none beyond."""
    places = 100 * (np.asarray(values, float) - first) / (last - first or 1)
    return [round(place) for place in places.clip(0, 100)]


def polyline(across: list[int], up: list[int]) -> str:
    """Return the `points` of a line through a thumbnail."""
    return " ".join(f"{x},{100 - y}" for x, y in zip(across, up, strict=True))
