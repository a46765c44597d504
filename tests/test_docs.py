import re
import shlex

import pytest

import rocfold as rf
from samples import EXAMPLES, ROOT
from test_surface import SURFACE

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").rglob("*.md"))]
BLOCK = re.compile(r"```(python|console)\n(.*?)```", re.DOTALL)


@pytest.mark.parametrize(
    "page", [page for page in PAGES if BLOCK.search(page.read_text())], ids=lambda page: page.name
)
def test_the_examples_run(page, run, tmp_path, monkeypatch):
    (tmp_path / "examples").symlink_to(EXAMPLES)
    monkeypatch.chdir(tmp_path)
    names = {}
    for language, code in BLOCK.findall(page.read_text()):
        if language == "python":
            exec(compile(code, page.name, "exec"), names)
        for command in re.findall(r"^\$ rocfold (.*)", code.replace("\\\n", " "), re.MULTILINE):
            result = run(*shlex.split(command))
            assert result.status == 0, result.err


def test_the_gallery_shows_real_lines(run, monkeypatch):
    monkeypatch.chdir(ROOT)
    steps = []
    for _, code in BLOCK.findall((ROOT / "docs" / "files.md").read_text()):
        steps += re.split(r"^\$ ", code.replace("\\\n", " "), flags=re.MULTILINE)[1:]
    assert len(steps) > 20
    for step in steps:
        command, *shown = step.splitlines()
        program, *arguments = shlex.split(command)
        if program == "head":
            count, path = arguments
            assert shown == (ROOT / path).read_text().splitlines()[: -int(count)]
        else:
            result = run(*arguments)
            printed = [" ".join(line.split()) for line in (result.err + result.out).splitlines()]
            for line in shown:
                start = " ".join(line.removesuffix("…").split())
                assert any(real.startswith(start) for real in printed), (command, line)


def test_the_links_lead_somewhere():
    for page in PAGES:
        for target, anchor in re.findall(r"\]\((?!https:)([^)#]*)#?([^)]*)", page.read_text()):
            path = page.parent / target if target else page
            assert path.exists(), f"{page.name}: {target}"
            headings = re.findall(r"^#+ (.*)", path.read_text(), re.MULTILINE) if anchor else [""]
            assert anchor in [
                re.sub(r"[^\w -]", "", own.lower()).replace(" ", "-") for own in headings
            ]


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
