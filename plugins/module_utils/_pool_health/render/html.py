"""The page's frame, style and script. What is put into an element stays text, unless it is one."""

from __future__ import annotations

import base64
import hashlib
import html
from collections.abc import Iterable, Mapping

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
.critical, .dropped, .refused, .closed, .silent, .mtu, .ip_version,
.private_network { --tone: var(--red); }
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
input { font: inherit; padding: .2rem .4rem; }
.line { display: grid; grid-template-columns: minmax(6rem, 22%) 1fr; gap: .6rem; padding: 2px 0; }
.line.extra, .unsought { display: none; }
.line.sought { display: grid; }
.axis { display: flex; justify-content: space-between; gap: .3rem; font-size: .75rem; }
.track { position: relative; height: 1.3rem; background: var(--page); border-radius: 3px; }
.track > * { position: absolute; top: 0; bottom: 0; min-width: 5px; box-sizing: border-box; }
.track .cause { background: var(--tone); border-radius: 2px; }
.track .felt { border: 1px solid var(--tone); border-radius: 2px; }
.gap { background: repeating-linear-gradient(45deg, var(--line) 0 3px, transparent 3px 6px); }
.incident > summary { color: inherit; }
"""
_SCRIPT = """
const all = selector => [...document.querySelectorAll(selector)];
const cardsOf = row => [...row.querySelectorAll("a")].map(bar => bar.hash.slice(1));
addEventListener("click", event => {
  const card = event.target.matches(".track a") && document.querySelector(event.target.hash);
  if (card) { card.open = true; card.classList.remove("unsought"); }
});
document.getElementById("find")?.addEventListener("input", event => {
  const text = event.target.value.trim().toLowerCase();
  const isJob = job => job === text || job.startsWith(text + ".");
  const isSought = card =>
    card.dataset.cause.includes(text) || card.dataset.jobs.split(" ").some(isJob);
  const direct = new Set(all(".incident").filter(isSought).map(card => card.id));
  const cards = new Set(direct);
  let rows = 0;
  for (const row of all(".row")) {
    const names = (row.querySelector(".names") ?? row.firstChild).textContent.toLowerCase();
    const isNamed = names.includes(text);
    if (isNamed) cardsOf(row).forEach(id => cards.add(id));
    const isShown = isNamed || cardsOf(row).some(id => direct.has(id));
    rows += isShown;
    row.classList.toggle("sought", isShown && text !== "");
    row.classList.toggle("unsought", !isShown);
  }
  all(".incident").forEach(card => card.classList.toggle("unsought", !cards.has(card.id)));
  const found = `Incidents: ${cards.size}. Rows: ${rows}.`;
  document.getElementById("found").textContent = text && found;
});
"""
_DIGEST = base64.b64encode(hashlib.sha256(_SCRIPT.encode()).digest()).decode()
_POLICY = f"default-src 'none'; style-src 'unsafe-inline'; script-src 'sha256-{_DIGEST}'"
_HEAD = f"""\
<!DOCTYPE html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="{_POLICY}">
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
    end = "" if name == "input" else f"</{name}>"
    return Element(f"<{name}{''.join(pairs)}>{_joined(children)}{end}")


def _joined(children: Iterable[object]) -> str:
    return "".join(
        each
        if isinstance(each, Element)
        else _joined(each)
        if isinstance(each, list)
        else html.escape(str(each))
        for each in children
    )


def shown(value: object) -> object:
    if isinstance(value, Mapping):
        filled = [(name, inner) for name, inner in value.items() if inner not in (None, "", [])]
        return element(
            "dl", [[element("dt", k.replace("_", " ")), element("dd", shown(v))] for k, v in filled]
        )
    if isinstance(value, (list, tuple)):
        return [element("div", shown(each)) for each in value]
    return ("yes" if value else "no") if isinstance(value, bool) else value


def document(title: str, *body: object) -> str:
    script = element("script", Element(_SCRIPT))
    return f"{_HEAD}{element('title', title)}\n{element('body', *body, script)}\n</html>\n"
