"""Write `docs/flags.md` from the commands' own flags: `make config`."""

from pathlib import Path

import click

from sgmlvq.cli.main import main

PAGE = "docs/flags.md"
_HEADER = """\
# Flags

`make config` writes this page from the settings. [`config.yaml`](../config.yaml) has the same
names as keys, such as `max_features`, and further keys that have no flag.
"""


def _row(flag: click.Option, context: click.Context) -> str:
    record = flag.get_help_record(context) or ("", "")
    usage, meaning = (text.replace("|", "\\|") for text in record)
    return f"| `{usage}` | {meaning.replace('*', '&ast;')} |"


def page() -> str:
    """Return a table for each set of commands that share flags."""
    commands: dict[str, list[str]] = {}
    for name, command in main.commands.items():
        for flag in command.params:
            if isinstance(flag, click.Option):
                commands.setdefault(_row(flag, click.Context(command)), []).append(f"`{name}`")
    sections: dict[str, list[str]] = {}
    for row, names in commands.items():
        sections.setdefault(", ".join(names), ["| Flag | Meaning |", "|---|---|"]).append(row)
    parts = (f"\n## {names}\n\n" + "\n".join(rows) + "\n" for names, rows in sections.items())
    return _HEADER + "".join(parts)


if __name__ == "__main__":
    Path(PAGE).write_text(page(), "utf-8")
