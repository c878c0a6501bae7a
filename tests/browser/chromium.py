"""Headless Chromium, driven through chromedriver's own protocol."""

import base64
import contextlib
import json
import os
import re
import subprocess
import urllib.request

FLAGS = [
    *("--headless", "--disable-gpu", "--disable-quic", "--no-first-run", "--disable-sync"),
    *("--disable-background-networking", "--disable-component-update"),
    "--host-resolver-rules=MAP * ~NOTFOUND",
    *(["--no-sandbox"] if os.geteuid() == 0 else []),
]


class Browser:
    def __init__(self, port):
        self._url = f"http://127.0.0.1:{port}/session"
        options = {"alwaysMatch": {"goog:chromeOptions": {"args": FLAGS}}}
        self._url += "/" + self.call("", capabilities=options)["sessionId"]

    def call(self, path, method="POST", **body):
        request = urllib.request.Request(self._url + path, json.dumps(body).encode(), method=method)
        direct = urllib.request.build_opener(urllib.request.ProxyHandler({}))
        with direct.open(request, timeout=120) as reply:
            return json.load(reply)["value"]

    def devtools(self, command, **parameters):
        return self.call("/goog/cdp/execute", cmd=command, params=parameters)

    def show(self, path, width=1200, link=""):
        screen = {"width": width, "height": 900, "deviceScaleFactor": 1, "mobile": False}
        self.devtools("Emulation.setDeviceMetricsOverride", **screen)
        self.devtools("Emulation.setEmulatedMedia", media="screen")
        self.call("/url", url="about:blank")
        self.call("/url", url=path.as_uri() + link)

    def press(self, *keys):
        strokes = [{"type": way, "value": key} for key in keys for way in ("keyDown", "keyUp")]
        self.call("/actions", actions=[{"type": "key", "id": "keys", "actions": strokes}])

    def photograph(self):
        """The whole page, as a PNG."""
        width, height = self.evaluate("[innerWidth, document.documentElement.scrollHeight]")
        clip = {"x": 0, "y": 0, "width": width, "height": height, "scale": 1}
        shot = self.devtools("Page.captureScreenshot", clip=clip, captureBeyondViewport=True)
        return base64.b64decode(shot["data"])

    def evaluate(self, expression):
        return self.call("/execute/sync", script=f"return {expression}", args=[])

    def texts(self, selector):
        found = f"[...document.querySelectorAll({json.dumps(selector)})]"
        return [" ".join(text.split()) for text in self.evaluate(f"{found}.map(e => e.innerText)")]

    def type(self, selector, text):
        [element] = self.call("/element", using="css selector", value=selector).values()
        self.call(f"/element/{element}/clear")
        self.call(f"/element/{element}/value", text=text)

    def visible(self, selector):
        found = (
            f"[...document.querySelectorAll({json.dumps(selector)})].filter(e => e.offsetParent)"
        )
        return [" ".join(text.split()) for text in self.evaluate(f"{found}.map(e => e.innerText)")]

    def click(self, selector):
        [element] = self.call("/element", using="css selector", value=selector).values()
        self.call(f"/element/{element}/click")


@contextlib.contextmanager
def open_browser():
    with subprocess.Popen(
        ["chromedriver", "--port=0"], stdout=subprocess.PIPE, text=True
    ) as driver:
        try:
            ports = (re.search(r"successfully on port (\d+)", line) for line in driver.stdout)
            session = Browser(next(filter(None, ports))[1])
            yield session
            session.call("", "DELETE")
        finally:
            driver.terminate()
