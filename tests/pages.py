"""Reading a report, as text or in a browser."""

import base64
import gzip
import html
import json
import re
import shlex

import numpy as np

from samples import noisy_probabilities

HOSTILE = ["<script>alert(1)</script>", "</script><img src=x onerror=alert(2)>", "$\\frac{$ & \"'"]


def scored(classes, names="ab", size=240, seed=0):
    rng = np.random.default_rng(seed)
    truth = np.arange(size) % classes
    return truth, {name: noisy_probabilities(rng, truth, classes) for name in names}


def block(text, name):
    inside = re.search(f'<pre id="{name}">(.*?)</pre>', text, re.DOTALL)[1]
    return html.unescape(re.sub("</?bdi>", "", inside))


def arguments_of(command):
    program, *arguments = shlex.split(command.replace("\\\n", ""))
    assert program == "rocfold"
    return arguments


def policy_file(text):
    """Return what the page's download button gives, or None if it has none."""
    link = re.search(r'id="download-policy"[^>]*base64,([^"]*)"', text)
    return link and base64.b64decode(link[1]).decode()


def explorer_text(text):
    packed = re.search('id="offers">(.*?)</script>', text)[1]
    return gzip.decompress(base64.b64decode(packed)).decode()


def explorer_data(text):
    return json.loads(explorer_text(text))


def shown_counts(page):
    rows = page.evaluate(
        """[...document.querySelectorAll("#explored tbody tr")].map((row) =>
            [...row.querySelectorAll("td")].map((cell) => cell.lastChild.textContent))"""
    )
    return np.array([[float(cell.replace(",", "")) for cell in row] for row in rows])


def download(page, button, folder):
    with page.expect_download() as started:
        page.click(button)
    path = folder / started.value.suggested_filename
    started.value.save_as(path)
    return path
