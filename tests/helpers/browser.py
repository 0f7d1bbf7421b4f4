"""Drives a headless Chromium over its DevTools pipe. Usage: browser.py PAGE STEP...

A step is `value:EXPRESSION`, whose result is printed as JSON, `click:SELECTOR`, `type:TEXT`,
`key:NAME`, `width:PIXELS`, `scheme:dark`, `script:no`, `open:` or `shot:FILE`. At the end it
prints the console's errors, and every request but that for the page.
"""
import base64
import fcntl
import json
import os
import subprocess
import sys
import tempfile
from pathlib import Path


class Browser:
    def __init__(self, folder):
        ends = [fcntl.fcntl(end, fcntl.F_DUPFD_CLOEXEC, 10) for end in (*os.pipe(), *os.pipe())]
        options = "headless disable-gpu no-first-run disable-background-networking disable-component-update remote-debugging-pipe"
        words = ["chromium", f"--user-data-dir={folder}", *(f"--{name}" for name in options.split())]
        self.process = subprocess.Popen(
            words + ["--no-sandbox"] * (os.geteuid() == 0), stderr=subprocess.DEVNULL, close_fds=False,
            preexec_fn=lambda: (os.dup2(ends[0], 3), os.dup2(ends[3], 4)))
        self.orders, self.answers = ends[1], ends[2]
        self.unread, self.events, self.session = b"", [], {}
        target = self.call("Target.createTarget", url="about:blank")
        self.session = self.call("Target.attachToTarget", flatten=True, **target)
        for domain in "Page", "Runtime", "Log", "Network":
            self.call(f"{domain}.enable")

    def receive(self):
        while b"\0" not in self.unread:
            self.unread += os.read(self.answers, 1 << 20)
        message, self.unread = self.unread.split(b"\0", 1)
        return json.loads(message)

    def call(self, method, **params):
        os.write(self.orders, json.dumps({"id": 1, "method": method, "params": params, **self.session}).encode() + b"\0")
        while "id" not in (message := self.receive()):
            self.events.append(message)
        return message["result"]

    def value(self, expression):
        return self.call("Runtime.evaluate", expression=expression, returnByValue=True)["result"].get("value")

    def open(self, address):
        seen = len(self.events)
        self.call("Page.navigate", url=address)
        while all(event["method"] != "Page.loadEventFired" for event in self.events[seen:]):
            self.events.append(self.receive())

    def click(self, selector):
        box = self.value(f"(e => (e.scrollIntoView(), e.getBoundingClientRect().toJSON()))(document.querySelector({json.dumps(selector)}))")
        for kind in "mousePressed", "mouseReleased":
            self.call("Input.dispatchMouseEvent", type=kind, button="left", clickCount=1,
                      x=box["x"] + box["width"] / 2, y=box["y"] + box["height"] / 2)

    def key(self, name):
        for kind in "rawKeyDown", "keyUp":
            self.call("Input.dispatchKeyEvent", type=kind, key=name, windowsVirtualKeyCode=9 * (name == "Tab"))

    def shot(self, path):
        width, height = self.value("[innerWidth, document.documentElement.scrollHeight]")
        picture = self.call("Page.captureScreenshot", captureBeyondViewport=True,
                            clip={"x": 0, "y": 0, "width": width, "height": height, "scale": 1})
        Path(path).write_bytes(base64.b64decode(picture["data"]))

    def troubles(self, address):
        for event in self.events:
            request = event["params"].get("request", {}).get("url", address)
            if event["method"] in ("Runtime.exceptionThrown", "Runtime.consoleAPICalled", "Log.entryAdded", "Page.javascriptDialogOpening"):
                yield event["params"]
            elif request != address and not request.startswith("data:"):
                yield request


with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as profile:
    page = Path(sys.argv[1]).resolve().as_uri()
    browser = Browser(profile)
    steps = {
        "value": lambda expression: print(json.dumps(browser.value(expression))),
        "open": lambda _: browser.open(page),
        "type": lambda text: browser.call("Input.insertText", text=text),
        "width": lambda pixels: browser.call("Emulation.setDeviceMetricsOverride", width=int(pixels), height=700, deviceScaleFactor=1, mobile=False),
        "scheme": lambda name: browser.call("Emulation.setEmulatedMedia", features=[{"name": "prefers-color-scheme", "value": name}]),
        "script": lambda answer: browser.call("Emulation.setScriptExecutionDisabled", value=answer == "no"),
        "click": browser.click, "key": browser.key, "shot": browser.shot,
    }
    try:
        for step in sys.argv[2:]:
            name, argument = step.split(":", 1)
            steps[name](argument)
        print(json.dumps(list(browser.troubles(page))))
    finally:
        browser.process.terminate()
        browser.process.wait()
