"""The page's frame and style. Whatever is put into an element stays text, unless it is one."""

from __future__ import annotations

import html
from collections.abc import Iterable

_STYLE = """
:root {
  color-scheme: light dark;
  --page: #f6f7f9; --card: #fff; --ink: #1b2230; --soft: #566072; --line: #d9dde5;
  --red: #b3261e; --amber: #8a5a00; --green: #1a7342; --blue: #245fb0;
}
@media (prefers-color-scheme: dark) {
  :root {
    --page: #14171d; --card: #1e222b; --ink: #e6e9ef; --soft: #a0a9b8; --line: #363c49;
    --red: #ff8f87; --amber: #f0bd5b; --green: #6fd39b; --blue: #8db8f7;
  }
}
.critical, .dropped, .refused, .closed, .silent, .mtu, .ip_version { --tone: var(--red); }
.warning { --tone: var(--amber); }
.healthy, .answered { --tone: var(--green); }
.info, .ccb { --tone: var(--blue); }
.unknown, .untested { --tone: var(--soft); }
body {
  max-width: 66rem; margin: 0 auto; padding: 1.25rem; background: var(--page); color: var(--ink);
  font: 15px/1.45 system-ui, sans-serif; overflow-wrap: anywhere;
}
h1 { margin: 0; font-size: 1.6rem; color: var(--tone); }
h2 { margin: 1.5rem 0 .5rem; font-size: 1.15rem; }
h3 { margin: 0; font-size: 1rem; }
p { margin: .35rem 0; }
.card {
  margin: .6rem 0; padding: .7rem 1rem; background: var(--card); border-radius: 6px;
  border: 1px solid var(--line); border-left: 5px solid var(--tone, var(--line));
}
.severity { color: var(--tone); font-size: .8rem; text-transform: uppercase; margin-right: .4rem; }
.soft, dt, h3 code { color: var(--soft); font-weight: normal; }
.echoes {
  margin: .4rem 0; padding-left: .8rem; border-left: 2px solid var(--line); font-size: .9rem;
}
summary { cursor: pointer; color: var(--blue); }
dl { display: grid; grid-template-columns: fit-content(40%) 1fr; gap: 0 1rem; margin: .3rem 0; }
dd { margin: 0; font-family: ui-monospace, monospace; font-size: .85rem; }
.names { max-height: 10rem; overflow-y: auto; font-size: .85rem; font-weight: normal; }
.scroll { overflow-x: auto; }
table { width: 100%; border-collapse: collapse; overflow-wrap: normal; }
th, td { padding: .3rem .7rem; text-align: left; vertical-align: top; }
tbody tr { border-top: 1px solid var(--line); }
tbody th { width: 14rem; }
td span { color: var(--tone); white-space: nowrap; margin-right: .6rem; }
td span:not(.answered, .untested) { font-weight: bold; }
.bar { height: .8rem; margin: .3rem 0; background: var(--line); border-radius: 4px; }
.bar div { height: 100%; min-width: 2px; background: var(--tone); border-radius: 4px; }
"""
_HEAD = f"""\
<!DOCTYPE html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">
<style>{_STYLE}</style>
"""


class Element(str):
    __slots__ = ()


def element(selector: str, *children: object, **attributes: str) -> Element:
    """`selector` is a name with any classes, such as `p.soft`. A list of children is spread out."""
    name, *classes = selector.split(".")
    attributes |= {"class": " ".join(classes)} if classes else {}
    pairs = (
        f' {key.replace("_", "-")}="{html.escape(value)}"' for key, value in attributes.items()
    )
    return Element(f"<{name}{''.join(pairs)}>{_joined(children)}</{name}>")


def _joined(children: Iterable[object]) -> str:
    return "".join(
        each
        if isinstance(each, Element)
        else _joined(each)
        if isinstance(each, list)
        else html.escape(str(each))
        for each in children
    )


def document(title: str, *body: object) -> str:
    return f"{_HEAD}{element('title', title)}\n{element('body', *body)}\n</html>\n"
