"""Small cases for everything in the registries, so that a new entry is tested unasked."""

import numpy as np

import rocfold as rf
from rocfold.core.systems import CLASS_SCORES, LABELS, SCORE
from rocfold.families.public import bare_family
from rocfold.families.registry import FAMILIES
from rocfold.functionals.registry import FUNCTIONALS
from rocfold.fusion.registry import RULE_NAMES
from samples import noisy_probabilities

SIZE = 40


def outputs(form, classes, seed=0):
    """A truth and a system's outputs of this form."""
    rng = np.random.default_rng(seed)
    truth = np.arange(SIZE) % classes
    probabilities = noisy_probabilities(rng, truth, classes)
    by_form = {
        SCORE: probabilities @ np.arange(classes),
        CLASS_SCORES: probabilities,
        LABELS: probabilities.argmax(axis=1),
    }
    return truth, by_form[form]


def _reads(kind, form, classes):
    try:
        rf.family(*outputs(form, classes), kind=kind)
    except rf.InputError:
        return False
    return True


# Each kind of family, with each form of output and number of classes that it reads.
FAMILY_CASES = [
    (kind, form, classes)
    for kind, family in FAMILIES.items()
    for form in family.policy_type.forms
    for classes in (2, 3)
    if _reads(kind, form, classes)
]
assert {case[0] for case in FAMILY_CASES} == set(FAMILIES)


def functionals_for(family):
    """The names of the functionals that fit a family's classes and decisions."""
    axes = bare_family(family).events.axes
    fitting = []
    for name, functional in FUNCTIONALS.items():
        try:
            functional.bind(axes)
        except rf.InputError:
            continue
        fitting.append(name)
    return fitting


def _user_rule(first, second, third):
    return max(first, min(second, third))


NAMED_RULES = [_user_rule if name == "own" else name for name in RULE_NAMES]


def fusion_under(rule, **options):
    """The truth, the systems and the result of the first fusion that the rule fits."""
    rejecting = {"costs": [[0, 1, 0.3], [1, 0, 0.3]]}
    for count, extra in ((3, {}), (2, {}), (3, rejecting)):
        systems = {f"s{seed}": outputs(SCORE, 2, seed)[1] for seed in range(count)}
        truth = outputs(SCORE, 2)[0]
        try:
            return truth, systems, rf.fuse(truth, systems, rules=rule, folds=0, **extra, **options)
        except rf.InputError:
            continue
    raise AssertionError(f"no case here fits the rule {rule}")
