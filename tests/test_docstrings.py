"""The Python reference is complete, and its examples show what they really print."""

import doctest
import inspect
import re
from collections import defaultdict

import pytest
from distributed import Client, LocalCluster

import public_names as api
import rocfold as rf
from samples import EXAMPLES, ROOT

SURFACE = (ROOT / "tests" / "surface.txt").read_text().splitlines()
CLASSES = {name: value for name, value in api.documented().items() if inspect.isclass(value)}
FUNCTIONS = {name: value for name, value in api.documented().items() if name not in CLASSES}
METHODS = {
    f"{owner}.{name}": method
    for owner, kind in CLASSES.items()
    for name, method in api.methods(kind).items()
}
EVERYTHING = api.documented() | METHODS
# Users call these, and the reference does not show the constructors of the other classes.
CONSTRUCTED = [
    "rocfold.BayesCost",
    "rocfold.GaussianModel",
    "rocfold.sklearn.FusedClassifier",
    "rocfold.sklearn.TunedClassifier",
]
# A method that several classes inherit has its example run once.
WITH_EXAMPLES = sorted(
    {
        api.docstring(value): name
        for name, value in EVERYTHING.items()
        if ">>>" in api.docstring(value)
    }.values()
)


def described(value, heading):
    """Return the names that a section describes in words, and does not only list."""
    entries = api.by_name(api.docstring(value), heading)
    return {name for name, entry in entries.items() if entry.description}


def described_parameters(value):
    return described(value, "Parameters") | described(value, "Other Parameters")


def members(kind):
    """Return the names that the page of a class describes."""
    attributes = {name for name, entry in api.attributes(kind).items() if entry.description}
    return attributes | set(api.methods(kind)) | described(kind, "Parameters")


def test_every_public_name_has_a_page():
    names = {line.partition("(")[0] for line in SURFACE if line.startswith("rocfold.")}
    assert len(names) > 40
    assert names - set(api.documented()) == set()


def test_every_object_that_a_user_can_hold_has_a_page_with_all_its_members():
    held = defaultdict(set)
    for line in SURFACE:
        if match := re.match(r"(?!rocfold\.)([\w\[\]-]+)\.(\w+)", line):
            held[match[1]].add(match[2])
    assert len(held) > 50
    pages = list(map(members, CLASSES.values()))
    lacking = {
        name: sorted(min((names - page for page in pages), key=len)) for name, names in held.items()
    }
    assert {name: names for name, names in lacking.items() if names} == {}


def test_everything_has_a_summary_and_only_numpys_sections():
    known = {"", "Parameters", "Other Parameters", "Attributes", "Returns", "Raises", "Warns"}
    known |= {"See Also", "Notes", "References", "Examples"}
    faulty = []
    for name, value in EVERYTHING.items():
        sections = api.sections(api.docstring(value))
        if not sections[""].partition("\n\n")[0].strip().endswith(".") or sections.keys() - known:
            faulty.append(name)
    assert faulty == []


def test_the_parameters_described_are_those_that_there_are():
    called = FUNCTIONS | METHODS | {name: CLASSES[name] for name in CONSTRUCTED}
    faults = {}
    for name, value in called.items():
        parameters = {parameter.name: parameter.kind for parameter in api.parameters(value)}
        documented = described_parameters(value)
        wrong = parameters.keys() - documented
        if inspect.Parameter.VAR_KEYWORD not in parameters.values():
            wrong |= documented - parameters.keys()
        if wrong:
            faults[name] = sorted(wrong)
    assert faults == {}


def test_evaluate_describes_every_shared_option():
    options = {line[len("options(") : -1] for line in SURFACE if line.startswith("options(")}
    assert options and options - described_parameters(rf.evaluate) == set()


def test_every_field_and_property_is_described():
    lacking = {
        name: sorted({*api.fields(kind), *api.properties(kind)} - members(kind))
        for name, kind in CLASSES.items()
    }
    assert {name: fields for name, fields in lacking.items() if fields} == {}


def test_every_function_says_what_it_returns_and_has_an_example():
    lacking = []
    for name in [*FUNCTIONS, *CONSTRUCTED]:
        value = EVERYTHING[name]
        sections = api.sections(api.docstring(value))
        returns = name in FUNCTIONS and inspect.signature(value).return_annotation is not None
        examples = doctest.DocTestParser().get_examples(sections.get("Examples", ""))
        if (returns and "Returns" not in sections) or not any(each.want for each in examples):
            lacking.append(name)
    assert lacking == []


@pytest.fixture(scope="module")
def cluster():
    """A cluster within this process, which starts far sooner than the one a user would get."""
    addresses = {"protocol": "tcp", "host": "127.0.0.1", "dashboard_address": "127.0.0.1:0"}
    with LocalCluster(n_workers=1, threads_per_worker=1, processes=False, **addresses) as own:
        yield own


@pytest.fixture
def workplace(name, request, tmp_path, monkeypatch):
    """A folder with the shipped data and, for an example of Dask's, a current client."""
    (tmp_path / "examples").symlink_to(EXAMPLES)
    monkeypatch.chdir(tmp_path)
    if name.startswith("rocfold.dask."):
        with Client(request.getfixturevalue("cluster")):
            yield
    else:
        yield


@pytest.mark.parametrize("name", WITH_EXAMPLES)
def test_the_example_prints_what_it_shows(name, workplace):
    example = doctest.DocTestParser().get_doctest(api.docstring(EVERYTHING[name]), {}, name, "", 0)
    runner = doctest.DocTestRunner(verbose=False, optionflags=doctest.ELLIPSIS)
    complaints = []
    outcome = runner.run(example, out=complaints.append)
    assert outcome.attempted and not outcome.failed, "".join(complaints)
