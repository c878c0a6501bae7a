"""Tells a transfer plugin that could not get through to its server from one that was told no."""

from __future__ import annotations

import re

from ..._text import printable

_URL = re.compile(r"\b[\w+]{1,40}://(?:[^/@\s]*@)?(\[[0-9A-Fa-f:.]+\]|[\w.-]*)\S*")
_PATH = re.compile(r"(?<![\w/])/\S+")
_BY_A_PLUGIN = re.compile(r"FILETRANSFER:|using protocol|URL file =")
_TOLD_NO = re.compile(
    r"(?i)(?:error|status|code):? 40[134]\b|no such file|does not exist|(?<!host )not found"
)
# In the words of curl, Go and Python. curl's plugin calls a silent server lack of progress.
_NOT_REACHED = re.compile(
    r"(?i)time[d -]{0,2}out|lack of progress|too slow|slow transfer|no progress|deadline exceeded"
    r"|could(?:n't| not) (?:connect|resolve)|failed to connect|connection (?:refused|reset)"
    r"|no route to host|unreachable|no such host|name or service not known|name resolution"
    r"|empty reply|(?:error|status|code):? 50[234]\b"
)
# Such as a cache or a proxy, which the job's URL does not name.
_CALLED = re.compile(r"(?:\bfrom|connect to|resolve proxy:) ([A-Za-z0-9][\w-]*\.[\w.-]*\w)")
_PLUGIN = re.compile(r"(?:plugin|\) from) \S*/([\w.-]*\w)|using protocol (\w+)")
_SECRETS = re.compile(r"(?<=://)[^/@\s]*@|(?<=\S)\?[^\s>]+(?![^\s]*>)")


def failed_server(line: str) -> str:
    """The server that did not answer, or else the plugin. Nothing for another kind of error."""
    if not _BY_A_PLUGIN.search(line):
        return ""
    # One line may also have the errors of other files, and of plugins that the job does not use.
    errors = re.split(r"Details: |FILETRANSFER:", line)[1:]
    error = next(filter(_is_of_the_network, errors), "")
    if not error:
        return ""
    if server := next(filter(None, _CALLED.findall(_words(error)) + _URL.findall(error)), ""):
        return printable(server.strip("[]"))
    plugin = _PLUGIN.search(line)
    return f"the server of {printable(plugin[1] or plugin[2]) if plugin else 'a plugin'}"


def server_in(text: str) -> str:
    """That of its first URL."""
    return printable(next(filter(None, _URL.findall(text)), "").strip("[]"))[:255]


def _is_of_the_network(error: str) -> bool:
    return bool(_NOT_REACHED.search(_words(error))) and not _TOLD_NO.search(_words(error))


def _words(error: str) -> str:
    """Without the names of files, which may have any words in them."""
    return _PATH.sub("", _URL.sub("", error))


def without_secrets(line: str) -> str:
    """A URL may hold a password, or a signature in its query."""
    return _SECRETS.sub("", line)
