"""Pictures for the page: the drawn figures, and a thumbnail of each fold's path."""

import base64
import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from markupsafe import Markup

from sgmlvq.core.state import Array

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
