"""Runs a script on a page in Chromium."""

import html
import json
import os
import re
import shutil
import subprocess

import pytest

FRAME = """<meta charset="utf-8"><body><iframe style="width:%dpx;height:800px;border:0" srcdoc="%s" onload="
const page = this.contentDocument, view = this.contentWindow, all = query => [...page.querySelectorAll(query)];
all('details').forEach(each => each.open = true);
document.body.textContent = 'FOUND' + JSON.stringify((() => { %s })()) + 'END'"></iframe>"""
FLAGS = ["--headless", "--disable-gpu", "--no-first-run", "--disable-background-networking", "--disable-sync"]
FLAGS += ["--disable-component-update", "--enable-logging=stderr", "--window-size=1400,900"]


def in_browser(page, width, script, scratch):
    """What the script returns. It has `page`, `view` and `all(query)`, and everything is unfolded."""
    if not (browser := shutil.which("chromium") or shutil.which("google-chrome")):
        pytest.skip("the markup is right, but the rest needs a browser")
    (scratch / "frame.html").write_text(FRAME % (width, html.escape(page), html.escape(script)), encoding="utf-8")
    flags = [*FLAGS, f"--user-data-dir={scratch / 'browser'}"] + ["--no-sandbox"] * (os.geteuid() == 0)
    done = subprocess.run(
        [browser, *flags, "--dump-dom", (scratch / "frame.html").as_uri()],
        capture_output=True,
        text=True,
        timeout=120,
        check=True,
    )
    assert "CONSOLE" not in done.stderr
    return json.loads(html.unescape(re.search(r"FOUND(.*)END", done.stdout, re.DOTALL)[1]))
