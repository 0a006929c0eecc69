"""What a section of a report is. `sgmlvq.report.study.SECTIONS` lists those of a study."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from typing import Any, Generic, TypeVar

from matplotlib.figure import Figure

from sgmlvq.preprocessing.pipeline import normalisations
from sgmlvq.study.study import Study
from sgmlvq.study.summary import Summary

T = TypeVar("T")


@dataclass(frozen=True)
class Results:
    """What the sections of a nested study's report are made from."""

    study: Study
    summary: Summary

    @property
    def normalised(self) -> bool:
        """Whether the model divides each sample by a size factor."""
        return bool(normalisations(self.study.final.saved.model.preprocessing.steps))


@dataclass(frozen=True)
class Chart:
    """A figure of a report.

    Attributes
    ----------
    name : the stem of its files in `figures/`.
    heading, caption : plain text. They hold no names from the user's table.
    size : its width and height in inches.
    draw : draws it on an empty figure. Slow work goes here.
    """

    name: str
    heading: str
    caption: str
    size: tuple[float, float]
    draw: Callable[[Figure], object]


@dataclass(frozen=True)
class Section(Generic[T]):
    """A part of a page. Its functions take the page's results, such as `Results`.

    Attributes
    ----------
    name : its anchor in the page.
    link : its entry in the navigation.
    template : a file in `templates/`. It sees `results`, `summary`, the macros in `parts`, its own
        `values`, and each of its charts, with heading and caption, as `charts.NAME`.
    applies : whether the page has this section.
    charts : its figures.
    values : more values for the template.
    folded : whether few readers need it, so that only its link's text shows until it is opened.
    """

    name: str
    link: str
    template: str
    applies: Callable[[T], object] = lambda results: True
    charts: Callable[[T], Iterable[Chart]] = lambda results: ()
    values: Callable[[T], Mapping[str, Any]] = lambda results: {}
    folded: bool = False
