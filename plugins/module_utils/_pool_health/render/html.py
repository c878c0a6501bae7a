"""The page's frame and elements. What is put into an element stays text, unless it is one."""

from __future__ import annotations

import base64
import hashlib
import html
import pkgutil
from collections.abc import Iterable, Mapping, Sequence
from string import Template

from ..logs.stamps import in_this_zone

_MAX_ROWS = 40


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
    return "".join(map(_as_html, children))


def _as_html(child: object) -> str:
    if isinstance(child, Element):
        return child
    return _joined(child) if isinstance(child, list) else html.escape(in_this_zone(str(child)))


def table(titles: Sequence[str], rows: Sequence[Sequence[object]]) -> list[Element]:
    """The first cell of a row is its heading."""
    e = element
    head = [e("th", title, scope="col") if title else e("td") for title in titles]
    body = [
        e("tr", e("th", heading, scope="row"), [e("td", cell) for cell in cells])
        for heading, *cells in rows[:_MAX_ROWS]
    ]
    whole = e(
        "div.card.scroll", e("table", e("thead", e("tr", head)), e("tbody", body)), tabindex="0"
    )
    more = e("p.soft", f"{len(rows) - _MAX_ROWS:,} more rows are in the JSON.")
    return [whole, more] if rows[_MAX_ROWS:] else [whole] if rows else []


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
    frame, style, script = (_asset(f"page.{each}") for each in ("html", "css", "js"))
    digest = base64.b64encode(hashlib.sha256(script.encode()).digest()).decode()
    return Template(frame).substitute(
        title=html.escape(title), style=style, body=_joined(body), script=script, digest=digest
    )


def _asset(name: str) -> str:
    return (pkgutil.get_data(__name__, f"assets/{name}") or b"").decode()
