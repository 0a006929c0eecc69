"""A report as one HTML file that holds its figures, its style and its script."""

import base64
import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, ClassVar

import numpy as np
from jinja2 import BytecodeCache, Environment, FileSystemLoader, StrictUndefined
from jinja2.bccache import Bucket
from markupsafe import Markup, escape

from sgmlvq import __version__
from sgmlvq.core.state import Array
from sgmlvq.names import annotated, as_class, counted
from sgmlvq.report import claims, words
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


class _Compiled(BytecodeCache):
    """Keeps the compiled templates for the next page. Compiling takes longer than rendering."""

    _stored: ClassVar[dict[str, bytes]] = {}

    def load_bytecode(self, bucket: Bucket) -> None:
        bucket.bytecode_from_string(self._stored.get(bucket.key, b""))

    def dump_bytecode(self, bucket: Bucket) -> None:
        self._stored[bucket.key] = bucket.bytecode_to_string()


def environment(annotations: Mapping[str, str]) -> Environment:
    """Return the templates, with the filters and macros that all pages share."""
    templates = Environment(
        loader=FileSystemLoader(TEMPLATES),
        bytecode_cache=_Compiled(),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    templates.filters |= {
        "as_class": as_class,
        "counted": counted,
        "flags": flags,
        "percent": percent,
    }
    templates.filters["named"] = lambda name: annotated(name, annotations)
    templates.filters["measured"] = measured
    templates.filters["sentences"] = lambda text: re.split(
        r"(?<=[.:]) (?=[A-Z-])", text, maxsplit=1
    )
    templates.filters["two"] = "{:z.2f}".format
    templates.globals |= {
        "version": __version__,
        "citation": CITATION,
        "words": words,
        "claims": claims,
    }
    templates.globals["parts"] = templates.get_template("parts.html").module
    return templates


def page(
    sections: Sequence[Section[T]], results: T, shared: Mapping[str, Any], figures: Path
) -> str:
    """Return a page of the sections that apply, and leave their charts in the folder `figures`.

    Every template sees the values in `shared`, which must include the page's `title`.
    Its `annotations`, if any, are the display names that the filter `named` adds to features.
    """
    templates = environment(shared.get("annotations", {}))
    parts: Any = templates.globals["parts"]
    shown = []
    for section in (section for section in sections if section.applies(results)):
        own = list(section.charts(results))
        save_charts(own, figures)
        pictures = read_pictures(figures, (chart.name for chart in own))
        charts = {chart.name: parts.chart(chart, pictures[chart.name]) for chart in own}
        values = {**shared, "results": results, "charts": charts, "pictures": pictures}
        markup = templates.get_template(section.template).render(values, **section.values(results))
        shown.append((section, Markup(markup)))
    return templates.get_template("sections.html").render(shared, sections=shown)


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


def read_pictures(folder: Path, names: Iterable[str]) -> dict[str, Picture]:
    """Return these figures of a folder, by name."""
    return {name: Picture((folder / f"{name}.svg").read_text("utf-8")) for name in names}


def scaled(values: Sequence[float] | Array, first: float, last: float) -> list[int]:
    """Return places in a thumbnail: 0 for `first` and 100 for `last`, and none beyond."""
    places = 100 * (np.asarray(values, float) - first) / (last - first or 1)
    return [round(place) for place in places.clip(0, 100)]


def polyline(across: list[int], up: list[int]) -> str:
    """Return the `points` of a line through a thumbnail."""
    return " ".join(f"{x},{100 - y}" for x, y in zip(across, up, strict=True))
