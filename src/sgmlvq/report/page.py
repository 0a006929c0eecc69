"""`report.html`: one file that holds its figures, its style and its script."""

import re
from pathlib import Path
from typing import Any

from jinja2 import Environment, FileSystemLoader, StrictUndefined
from markupsafe import Markup, escape

from sgmlvq import __version__
from sgmlvq.config.run import Settings
from sgmlvq.evaluation.nested.outcome import Outcome
from sgmlvq.evaluation.settings import read_settings
from sgmlvq.io.files import write_text
from sgmlvq.names import counted
from sgmlvq.report.methods import CITATION
from sgmlvq.report.nested_content import nested_content
from sgmlvq.report.paper_content import paper_content


def percent(share: float) -> str:
    """Round a share, but never so far that some reads as none, or most as all."""
    if 0 < share < 0.005 or 0.995 <= share < 1 - 1e-9:
        return "<1%" if share < 0.5 else ">99%"
    return f"{share:.0%}"


def flags(text: str) -> Markup:
    """Escape a message, and set its options as code, which a line never breaks within."""
    return Markup(re.sub(r"(?<= )--[a-z][a-z-]*", r"<code>\g<0></code>", str(escape(text))))


def write_report(outcome: Outcome, summary: Path, figures: Path, target: Path) -> None:
    """Write a nested study's report, from its `summary.json` and its folder of figures."""
    render(outcome.settings, nested_content(outcome, summary, figures), target)


def write_page(target: Path) -> None:
    """Write the report of the run whose folder holds `target`, with the figures drawn there."""
    root = target.parent
    settings = read_settings(root)
    if settings.protocol == "nested":
        write_report(Outcome.read(root), root / "summary.json", root / "figures", target)
    else:
        render(settings, paper_content(root, settings), target)


def render(settings: Settings, content: dict[str, Any], target: Path) -> None:
    """Fill the protocol's template with `content`, and write the page."""
    templates = Environment(
        loader=FileSystemLoader(Path(__file__).parent / "templates"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    templates.filters |= {"counted": counted, "flags": flags, "percent": percent}
    templates.filters["two"] = "{:.2f}".format
    template = templates.get_template(f"{settings.protocol}.html")
    shared = {"settings": settings, "version": __version__, "citation": CITATION}
    write_text(target, template.render(shared | content))
