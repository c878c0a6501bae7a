"""Print docs/variables.md, from the roles' argument specs."""

from __future__ import annotations

import json
from pathlib import Path

import yaml

ROLES = Path(__file__).resolve().parents[1] / "roles"
INTRODUCTION = """\
# Variables

None is required. Numbers may be strings, words may be in any case, and a list may be one string
with commas, of 20,000 entries at most. A bad value or a misspelt name stops the run before any
node is contacted. Any other unknown name with one of our prefixes, except `shared_port_`, gets a
warning.

`make docs` writes this page from the roles' `meta/argument_specs.yml`."""


def page() -> str:
    sections: dict[str, dict[str, str]] = {"The whole pool": {}}
    for file in sorted(ROLES.glob("*/meta/argument_specs.yml")):
        options = yaml.safe_load(file.read_text("utf-8"))["argument_specs"]["main"]["options"]
        for name, option in options.items():
            title = "The whole pool" if name.startswith("poolnet_") else f"`{file.parents[1].name}`"
            default = json.dumps(option.get("default", "")).replace('"', "")
            cells = (f"`{name}`", option["type"], default and f"`{default}`", option["description"])
            sections.setdefault(title, {})[name] = f"| {' | '.join(cells)} |"
    lines = [INTRODUCTION]
    for title, rows in sections.items():
        lines += [
            "",
            f"## {title}",
            "",
            "| Variable | Type | Default | Meaning |",
            "|---" * 4 + "|",
        ]
        lines += [rows[name] for name in sorted(rows)]
    return "\n".join(lines)


if __name__ == "__main__":
    print(page())
