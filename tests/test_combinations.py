"""Each combination of system, functional and options works, unless the manual says why not."""

import re
from typing import NamedTuple

import pytest

from combinations import FUNCTIONALS, KINDS, OPTIONS, analysis_of, check_combination
from rocfold.families.registry import FAMILIES
from rocfold.fusion.rules.kinds import RULE_KINDS
from samples import ABANDONS, REJECTING_NEVER_PAYS, ROOT, allows


class Case(NamedTuple):
    """One of `KINDS`, one of `FUNCTIONALS`, and some of `OPTIONS`."""

    kind: str
    functional: str
    options: list

    @property
    def rejects(self):
        return "reject" in self.options

    def __str__(self):
        return f"{self.kind}, {self.functional}, {'+'.join(self.options)}"


# Each reason for a refusal, in the manual's words, and the cases that it applies to.
# Every other case must work.
REFUSALS = {
    "needs two classes": lambda case: case.functional == "f1" and KINDS[case.kind].classes > 2,
    "One threshold cannot also decide": lambda case: (
        case.kind == "threshold by name" and case.rejects
    ),
    "needs two classes and two decisions": lambda case: (
        case.kind in ("boolean by name", "votes", "likelihood-ratio") and case.rejects
    ),
    "needs the decision that `reject=` adds": lambda case: (
        case.kind == "unanimous" and not case.rejects
    ),
}


def reasons_to_refuse(case):
    return [reason for reason, applies in REFUSALS.items() if applies(case)]


def cases_of(kind):
    """Yield all the options at once, then each functional with one or two of them in rotation."""
    yield Case(kind, "costs", OPTIONS)
    turn = list(KINDS).index(kind)
    count = len(OPTIONS)
    for place, functional in enumerate(FUNCTIONALS):
        first = OPTIONS[(turn + place) % count]
        second = OPTIONS[(turn // count + 2 * place) % count]
        yield Case(kind, functional, sorted({first, second}))


# The middle class overlaps both its neighbours, so these goals leave it only a sliver of the score.
NARROW_MIDDLE_BAND = (
    "cutpoints, costs, weights+priors+group+limits+reject",
    "cutpoints, mcc, priors+weights",
)


def with_its_warnings(case):
    """Return the case as a parameter that allows the warning which it rightly draws, if any."""
    marks = []
    if case.rejects and case.functional == "bayes-cost" and "limits" not in case.options:
        marks.append(allows(REJECTING_NEVER_PAYS))
    if case.rejects and case.functional == "costs" and case.kind == "boolean":
        # These scores are weak, and rejecting is much cheaper than an error.
        marks.append(allows(ABANDONS))
    if str(case) in NARROW_MIDDLE_BAND:
        marks.append(allows(f"{ABANDONS} 1,"))
    return pytest.param(case, marks=marks)


CASES = [case for kind in KINDS for case in cases_of(kind)]
WORKING = [case for case in CASES if not reasons_to_refuse(case)]
REFUSED = [case for case in CASES if reasons_to_refuse(case)]


@pytest.mark.parametrize("case", [with_its_warnings(case) for case in WORKING], ids=str)
def test_the_combination_works(case, tmp_path):
    assert check_combination(*case, tmp_path) is None


@pytest.mark.parametrize("case", REFUSED, ids=str)
def test_the_combination_is_refused_for_its_reason(case, tmp_path):
    refusal = check_combination(*case, tmp_path)
    assert refusal is not None
    assert any(reason in refusal for reason in reasons_to_refuse(case)), refusal


@pytest.mark.parametrize("reason", REFUSALS)
def test_each_reason_is_in_the_manual_and_alone_refuses_some_case(reason):
    manual = (ROOT / "docs" / "choosing.md").read_text()
    exceptions = manual.partition("## What does not combine")[2]
    assert reason in re.findall(r'\| "(.*?)" \|', exceptions)
    assert any(reasons_to_refuse(case) == [reason] for case in REFUSED)


def test_each_kind_functional_and_option_is_in_a_case_that_works():
    assert {case.kind for case in WORKING} == set(KINDS)
    assert {case.functional for case in WORKING} == set(FUNCTIONALS)
    assert {option for case in WORKING for option in case.options} == set(OPTIONS)


@allows(f"{ABANDONS} 1,")
def test_each_registered_family_and_rule_is_used_by_a_case():
    """The results say what was used, since a kind's name is no proof of it."""
    families = set()
    rules = set()
    for kind in KINDS:
        # Rejecting can change the family and the rule, so take a case without it if there is one.
        case = min((case for case in WORKING if case.kind == kind), key=lambda case: case.rejects)
        call, arguments, keywords = analysis_of(*case)
        result = call(*arguments, folds=0, **keywords)
        families.update(system.family for system in result.systems.values())
        if result.best.policy.kind == "fusion":
            rules.add(result.best.policy.to_dict()["rule"]["kind"])
    assert set(FAMILIES) - families == set()
    assert set(RULE_KINDS) - rules == set()
