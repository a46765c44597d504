"""What differs on Windows, whose shells neither expand wildcards nor quote as POSIX does."""

import sys
from types import SimpleNamespace

import pytest

import rocfold as rf
from rocfold.cli import wildcards
from rocfold.report import quoting, reproduce
from rocfold.results.base import origin_of
from samples import EXAMPLES, ROOT, frame


@pytest.fixture
def windows(monkeypatch, tmp_path):
    monkeypatch.chdir(tmp_path)
    # Only these modules are deceived, since libraries would look for parts of Windows.
    for module in (wildcards, quoting):
        monkeypatch.setattr(module, "sys", SimpleNamespace(platform="win32"))


@pytest.fixture
def parts(tmp_path):
    """The sonar's systems in files that an id joins, with the classes renamed * and $HOME."""
    table = frame("sonar.csv").replace({"mine": "*", "rock": "$HOME"}).rename_axis("id")
    table[["truth", "low"]].to_csv(tmp_path / "part[1]a.csv")
    table[["high"]].to_csv(tmp_path / "part[1]b.csv")


@pytest.mark.parametrize("pattern", ["*.csv", "part[1]?.csv"])
@pytest.mark.parametrize("command", ["recommend", "evaluate", "fuse", "compare"])
def test_wildcards_are_expanded_in_files_alone(windows, parts, run, command, pattern):
    options = ["--on", "id", "--positive", "*", "--labels", "$HOME,*", "--json"]
    options += [] if command == "compare" else ["--folds", 0]
    named = run(command, "part[1]a.csv", "part[1]b.csv", *options).json
    assert run(command, pattern, *options).json == named


@pytest.mark.parametrize("command", ["apply", "check"])
def test_wildcards_are_expanded_for_a_saved_policy(windows, run, command):
    policy = ROOT / "tests" / "policies" / "threshold.json"
    named = run(command, policy, EXAMPLES / "sonar.csv")
    assert named.status == 0
    assert run(command, policy, EXAMPLES / "son*.csv") == named


def test_a_pattern_without_a_match_is_named(windows, run):
    refused = run("evaluate", "*.tsv")
    assert refused.status == 2
    assert "*.tsv" in refused.err


@pytest.mark.skipif(sys.platform == "win32", reason="needs another system")
def test_elsewhere_wildcards_are_left_to_the_shell(run):
    assert run("evaluate", EXAMPLES / "son*.csv", "--positive", "mine").status == 2


@pytest.mark.parametrize(
    ("word", "typed"),
    [
        (r"C:\data\scores.csv", r"C:\data\scores.csv"),
        ("fpr=0.1", "fpr=0.1"),
        ("--drop-missing", "--drop-missing"),
        (r"C:\my data\it's.csv", '"C:\\my data\\it\'s.csv"'),
        ("my folder\\", '"my folder\\\\"'),
        *((word, f'"{word}"') for word in ["a,b", "R&D", "<5", "a^b", "@a", "(a)", "5%", "-1.5"]),
        *((word, None) for word in ['12"', "$5", "a`b", "%TEMP%", "“a”", "a\nb"]),
    ],
)
def test_a_word_is_quoted_for_both_shells(windows, word, typed):
    assert quoting.as_typed([[word]], width=88) == typed


def test_the_command_of_a_report_is_one_line(windows, write):
    write((EXAMPLES / "sonar.csv").read_text(), "my scores.csv")
    priors = {"mine": 0.3, "rock": 0.7}
    options = {"positive": "mine", "priors": priors, "system": ["low", "mid", "high"], "folds": 0}
    result = rf.evaluate("truth", "my scores.csv", **options)
    command = reproduce.command(origin_of(result).recipe)
    assert command.startswith('rocfold evaluate "my scores.csv" ')
    assert '--priors "mine=0.3,rock=0.7"' in command
    assert len(command) > 100
    assert "\n" not in command
