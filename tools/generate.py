"""Write what comes from meta/variables.yml: the roles' defaults, specs and READMEs, and a page.

Also the manual's table of findings, from the catalogue. With --check, only fail on a stale file.
"""

from __future__ import annotations

import json
import re
import runpy
import sys
import textwrap
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

import yaml

PROJECT = Path(__file__).resolve().parents[1]
VARIABLES = yaml.safe_load((PROJECT / "meta/variables.yml").read_text("utf-8"))
CATALOGUE = runpy.run_path(str(PROJECT / "plugins/module_utils/_pool_health/catalogue.py"))[
    "CATALOGUE"
]
GENERATED = "---\n# `make docs` writes {} from the collection's meta/variables.yml.\n"
NO_VALIDATION = """\
---
# Ansible reads this file in place of argument_specs.yml when it runs the role, and so leaves the
# checking to the role's first task. Its own check would refuse " Python " as a choice, a blank
# number, and on 2.16 a !vault list. ansible-doc reads argument_specs.yml.
argument_specs: {}
"""
INTRODUCTION = """\
# Variables

Each is given with its type and its default.
None is required. Numbers may be strings, words may be in any case, and a list may be one string
with commas, of 20,000 entries at most. A bad value or a misspelt name stops the run before any
node is changed, in our playbooks and in yours. Any other unknown name with one of our prefixes,
except `shared_port_`, gets a warning.

`make docs` writes this page from `meta/variables.yml`.
"""


class _Dumper(yaml.SafeDumper):
    def increase_indent(self, flow: bool = False, indentless: bool = False) -> None:  # noqa: ARG002
        super().increase_indent(flow, indentless=False)

    def ignore_aliases(self, _data: object) -> bool:
        return True

    def represent_scalar(self, tag: str, value: str, style: str | None = None) -> yaml.ScalarNode:
        return super().represent_scalar(tag, value, "|" if "\n" in value else style)


def as_yaml(data: object) -> str:
    return yaml.dump(data, Dumper=_Dumper, sort_keys=False, width=88)


def table(names: Iterable[str]) -> str:
    rows = ["| Variable | Meaning |", "|---|---|"]
    for name in sorted(names):
        spec = VARIABLES[name]
        kind = ", ".join(f"`{each}`" for each in spec.get("choices", ())) or spec["type"]
        default = json.dumps(spec.get("default", "")).replace('"', "")
        rows.append(f"| `{name}` ({kind}{default and f'; `{default}`'}) | {spec['description']} |")
    return "\n".join(rows) + "\n"


def defaults(role: str, names: Iterable[str]) -> str:
    blocks = [GENERATED.format("this")]
    for name in names:
        spec = VARIABLES[name]
        comment = textwrap.indent(textwrap.fill(spec["description"], 98), "# ")
        value = as_yaml({name: spec["default"]}) if "default" in spec else f"# {name}:\n"
        if "default" in spec and not name.startswith(role):  # Several roles share it.
            value = value.replace("\n", " # noqa: var-naming[no-role-prefix]\n", 1)
        blocks.append(f"{comment}\n{value}")
    return "\n".join(blocks)


def readme(role: str, entry_points: dict[str, Any]) -> str:
    blocks = [f"# poolnet.htcondor.{role}\n"]
    for name, entry in entry_points.items():
        blocks += [] if name == "main" else [f"## `tasks_from: {name}`\n"]
        text = re.sub(r"\b[CM]\((.*?)\)", r"`\1`", " ".join(entry["description"]))
        blocks += [f"{textwrap.fill(text, 100)}\n", f"```yaml\n{entry['examples']}```\n"]
        blocks.append(table(entry["options"]))
    return "\n".join(blocks)


def options(role: str, entry_point: str) -> dict[str, Any]:
    def is_read(name: str, spec: dict[str, Any]) -> bool:
        if entry_point == "remove" and spec.get("for_removal") not in {True, role}:
            return False
        if name.startswith("pool_smoke_job"):
            return entry_point == "job"
        return role in spec["roles"] if "roles" in spec else name.startswith(role)

    return {
        name: {key: spec[key] for key in spec if key not in {"roles", "for_removal"}}
        for name, spec in VARIABLES.items()
        if is_read(name, spec)
    }


def role_files(role: Path) -> Iterator[tuple[str, str]]:
    specs = yaml.safe_load((role / "meta/argument_specs.yml").read_text("utf-8"))
    for name, entry in specs["argument_specs"].items():
        entry["options"] = options(role.name, name)
    main = specs["argument_specs"]["main"]
    used = {name for entry in specs["argument_specs"].values() for name in entry["options"]}
    about = {
        "author": main["author"],
        "description": main["short_description"],
        "license": "GPL-3.0-or-later",
        "min_ansible_version": "2.14",
    }
    yield "meta/argument_specs.yml", GENERATED.format("the options") + as_yaml(specs)
    yield "meta/argument_specs", NO_VALIDATION
    yield "meta/main.yml", "---\n" + as_yaml({"galaxy_info": about, "dependencies": []})
    yield "defaults/main.yml", defaults(role.name, [name for name in VARIABLES if name in used])
    yield "README.md", readme(role.name, specs["argument_specs"])


def files() -> Iterator[tuple[Path, str]]:
    page = [INTRODUCTION, "## The whole pool\n", table(_starting("poolnet_"))]
    for role in sorted(PROJECT.glob("roles/*")):
        yield from ((role / name, text) for name, text in role_files(role))
        page += [f"## `{role.name}`\n", table(_starting(role.name))]
    yield PROJECT / "docs/variables.md", "\n".join(page)
    page_of_findings = PROJECT / "docs/findings.md"
    rows = "".join(f"| `{name}` | {kind.meaning} |\n" for name, kind in CATALOGUE.items())
    start = "| Id | Raised when |\n|---|---|\n"
    before = page_of_findings.read_text("utf-8").partition(start)[0]
    yield page_of_findings, f"{before}{start}{rows}"


def _starting(prefix: str) -> list[str]:
    return [name for name in VARIABLES if name.startswith(prefix)]


def main() -> None:
    for path, text in files():
        if path.exists() and path.read_text("utf-8") == text:
            continue
        if sys.argv[1:] == ["--check"]:
            sys.exit(f"{path.relative_to(PROJECT)} is out of date. Run `make docs`.")
        path.parent.mkdir(exist_ok=True)
        path.write_text(text, "utf-8")


if __name__ == "__main__":
    main()
