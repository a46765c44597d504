import re

import pytest

import rocfold as rf
from manual import BLOCK, PAGES, ExampleFailed, drifts_of, shows
from refresh_docs import refreshed, refreshed_page
from samples import ROOT
from test_surface import SURFACE


@pytest.mark.parametrize(
    "page", [page for page in PAGES if BLOCK.search(page.read_text())], ids=lambda page: page.name
)
def test_the_examples_run_and_show_real_output(page):
    drifts = drifts_of(page.read_text())
    advice = f"If the new output is right, run: python tests/refresh_docs.py {page}"
    assert not drifts, "\n\n".join([*map(str, drifts), advice])


@pytest.mark.parametrize(
    ("shown", "is_real"),
    [
        (["one 1", "two 2", "three 3"], True),
        (["one 1", "...", "three 3"], True),
        (["...", "two …", "..."], True),
        (["one 1", "three 3"], False),
        (["one 1", "two 2"], False),
        (["two 2", "..."], False),
        (["...", "three 3", "...", "one 1", "..."], False),
        (["one 1", "two", "three 3"], False),
        (["one 1", "two 3", "..."], False),
    ],
)
def test_shown_lines_must_be_real_and_in_order_with_omissions_marked(shown, is_real):
    assert shows(shown, ["one 1", "two 2", "three 3"]) == is_real


def test_a_refresh_keeps_the_excerpts_and_the_cuts():
    shown = ["Expect 5% error.", "...", "name  error", "radar  5% …", "..."]
    real = ["A warning.", "Expect 6% error.", "", "name   error", "radar  6%  best", "sonar  9%"]
    expected = ["...", "Expect 6% error.", "...", "name   error", "radar  6% …", "..."]
    assert refreshed(shown, real) == expected


STALE_PAGE = """\
```python
from pathlib import Path
text = "first\\n\\nlast"
Path("note.txt").write_text(text)
```

```pycon
>>> print(text)
first

final
>>> len(text)
12
```

```console
$ head -1 \\
    note.txt
second
```
"""


def test_a_stale_page_is_found_and_refreshed():
    assert [drift.line for drift in drifts_of(STALE_PAGE)] == [8, 12, 18]
    expected = STALE_PAGE.replace("final", "last").replace("12", "11").replace("second", "first")
    assert refreshed_page(STALE_PAGE) == expected
    assert drifts_of(expected) == []


def test_a_failing_example_must_show_that_it_fails():
    command = "```console\n$ rocfold evaluate absent.csv\n{}```"
    assert drifts_of(command.format("$ echo $?\n2\n")) == []
    assert len(drifts_of(command.format("$ echo $?\n0\n"))) == 1
    for page in (command.format(""), "```console\n$ ls\n```", "```pycon\n>>> 1 / 0\n```"):
        with pytest.raises(ExampleFailed):
            drifts_of(page)


def anchors_of(page):
    prose = re.sub(r"^```.*?^```", "", page.read_text(), flags=re.DOTALL | re.MULTILINE)
    headings = re.findall(r"^#+ (.*)", prose, re.MULTILINE)
    return [re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings]


def leads_somewhere(page, target, anchor):
    path = page.parent / target if target else page
    return path.exists() and (not anchor or anchor in anchors_of(path))


def test_the_links_lead_somewhere():
    broken = [
        f"{page.name}: {target}#{anchor}"
        for page in PAGES
        for target, anchor in re.findall(r"\]\((?!https:)([^)#]*)#?([^)]*)", page.read_text())
        if not leads_somewhere(page, target, anchor)
    ]
    assert not broken, "\n".join(broken)


def test_the_reference_lists_every_public_name_and_flag():
    python, command = ((ROOT / "docs" / f"{own}.md").read_text() for own in ("python", "command"))
    assert [name for name in rf.__all__ if f"`{name}`" not in python] == []
    flags = re.findall(
        r"^rocfold (?:recommend|evaluate|fuse|compare|detections) (--\S+)",
        SURFACE.read_text(),
        re.MULTILINE,
    )
    assert flags and [flag for flag in flags if f"`{flag}" not in command] == []


def test_the_papers_map_names_real_tests():
    tests = "".join(path.read_text() for path in (ROOT / "tests").glob("test_*.py"))
    named = re.findall(r"`(test_\w+)`", (ROOT / "docs" / "papers.md").read_text())
    assert named and [name for name in named if f"def {name}(" not in tests] == []
