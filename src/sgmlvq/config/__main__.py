"""Write `config.yaml` and its schema from the declarations: `make config`."""

import json
import textwrap
from dataclasses import fields
from pathlib import Path

import yaml

from sgmlvq.config.checking import adapter, plain
from sgmlvq.config.declare import Section
from sgmlvq.config.run import Settings

SCHEMA = "workflow/schemas/config.schema.yaml"
_HEADER = f"""\
# yaml-language-server: $schema={SCHEMA}
# Every setting of a run, at its default. Change them here, in a file of your own
# (--configfile FILE), or on the command line (--config repeats=2 tipping="{{window: 30}}").
"""


def _lines(section: Section, indent: str = "") -> list[str]:
    lines, values = [], plain(section)
    for each in fields(section):
        comment = textwrap.wrap(each.metadata["description"], 98 - len(indent))
        lines += [*([] if indent else [""]), *(f"{indent}# {line}" for line in comment)]
        if isinstance(inner := getattr(section, each.name), Section):
            lines += [f"{indent}{each.name}:", *_lines(inner, indent + "  ")]
        else:
            value = yaml.safe_dump([values[each.name]], default_flow_style=True).strip()[1:-1]
            lines.append(f"{indent}{each.name}: {value}")
    return lines


def generated() -> dict[str, str]:
    """Return the text of each generated file, by its path in the repository."""
    schema = json.loads(json.dumps(adapter(Settings).json_schema()))
    return {
        "config.yaml": _HEADER + "\n".join(_lines(Settings())) + "\n",
        SCHEMA: "# Written by `make config`.\n"
        + yaml.safe_dump(schema, sort_keys=False, default_flow_style=None, width=100),
    }


if __name__ == "__main__":
    for name, text in generated().items():
        Path(name).write_text(text, "utf-8")
