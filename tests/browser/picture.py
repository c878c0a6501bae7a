"""Photographs a health page, with its worst incident open."""

import sys
from pathlib import Path

from browser.chromium import open_browser

if __name__ == "__main__":
    page, picture = (Path(each).resolve() for each in sys.argv[1:])
    with open_browser() as browser:
        browser.show(page, width=1100)
        browser.click("#worst a")
        picture.write_bytes(browser.photograph())
