"""Every kind of system and fusion, and every option, as keywords of `evaluate` or `fuse`."""

from typing import NamedTuple

import numpy as np

import rocfold as rf
from rocfold.families.public import bare_family
from samples import noisy_probabilities, uneven_costs


class Kind(NamedTuple):
    """The number of classes, each system's form, and the keywords. Several systems are fused."""

    classes: int
    forms: list
    keywords: dict


SIZE = 150
KINDS = {
    "threshold": Kind(2, ["score"], {}),
    "threshold on probabilities": Kind(2, ["probabilities"], {}),
    "cutpoints": Kind(3, ["score"], {"order": [0, 1, 2]}),
    "offsets": Kind(3, ["logits"], {}),
    "multipliers": Kind(3, ["probabilities"], {"family": "multipliers"}),
    "bayes": Kind(3, ["probabilities"], {"family": "bayes"}),
    "labels": Kind(3, ["labels"], {}),
    "own": Kind(2, ["own"], {}),
    "boolean": Kind(2, ["score", "score"], {}),
    "votes": Kind(2, ["score", "probabilities", "labels"], {"rules": "k-of-n"}),
    "likelihood-ratio": Kind(2, ["labels"] * 3, {"rules": "likelihood-ratio"}),
    "majority": Kind(3, ["probabilities", "logits", "labels"], {"rules": "majority"}),
    "priority": Kind(3, ["probabilities", "labels"], {"rules": "priority"}),
    "unanimous": Kind(3, ["probabilities", "labels"], {"rules": "unanimous-or-reject"}),
    "table": Kind(3, ["probabilities", "labels"], {}),
    "shrunk-table": Kind(3, ["probabilities", "labels"], {"rules": "shrunk-table"}),
    # To reject, "threshold" turns to cut-points and "boolean" to a table. These two may not.
    "threshold by name": Kind(2, ["score"], {"family": "threshold"}),
    "boolean by name": Kind(2, ["score", "score"], {"rules": "and,or"}),
}
FUNCTIONALS = ["bayes-cost", "costs", "balanced-accuracy", "mcc", "worst-class-error", "f1", "own"]
OPTIONS = ["weights", "priors", "group", "limits", "reject"]
# The settings of the user's own family.
OWN_CUTS = [0, 0.5, 1, 2]


def analysis_of(kind, functional, chosen):
    """Return the function to call, its three arguments and its keywords.

    `kind` is one of `KINDS`, `functional` one of `FUNCTIONALS`, and `chosen` some of `OPTIONS`.
    """
    classes, forms, keywords = KINDS[kind]
    rng = np.random.default_rng(0)
    truth = np.arange(SIZE) % classes
    rejects = "reject" in chosen
    available = {
        "weights": rng.integers(0, 4, SIZE) / 2,
        "priors": [0.7, 0.3] if classes == 2 else [0.5, 0.3, 0.2],
        "group": rng.integers(0, 40, SIZE),
        "limits": {(0, 1): 0.2},
        "reject": True,
    }
    keywords = keywords | {name: available[name] for name in chosen}

    def system(form):
        probabilities = noisy_probabilities(rng, truth, classes, signal=2)
        score = truth + rng.normal(size=SIZE)
        if form == "own":
            settings = {cut: (score > cut).astype(int) for cut in OWN_CUTS}
            return rf.Family.from_decisions(truth, settings, reject=rejects)
        return {
            "score": score,
            "probabilities": probabilities,
            "logits": 2 * np.log(probabilities),
            "labels": probabilities.argmax(axis=1),
        }[form]

    systems = {f"s{index}": system(form) for index, form in enumerate(forms)}
    if functional == "costs":
        costs = uneven_costs(rng, classes, classes + rejects)
        costs[:, classes:] = 0.4
        functional = rf.BayesCost(costs)
    elif functional == "own":
        functional = rf.functional(lambda confusion: confusion.errors.max(), direction="min")
    call = rf.fuse if len(forms) > 1 else rf.evaluate
    return call, (truth, systems, functional), keywords


def check_combination(kind, functional, chosen, folder):
    """Return the message if the combination is refused, or else check its result and return None.

    The saved policy must give the reported confusion, and meet the limits.
    """
    call, (truth, systems, functional), keywords = analysis_of(kind, functional, chosen)
    path = folder / "policy.json"
    try:
        best = call(truth, systems, functional, folds=2, save=path, **keywords).best
    except (rf.InputError, rf.InfeasibleError) as error:
        return str(error)
    policy = rf.load_policy(path)
    if kind == "own":
        systems = bare_family(systems["s0"]).outputs[:, OWN_CUTS.index(policy.setting)]
    applied = rf.confusion(truth, policy.predict(systems), weights=keywords.get("weights"))
    assert np.array_equal(applied.counts, best.confusion.counts[:, : len(applied.decisions)])
    assert all(limit.status == "met" for limit in best.limits)
    assert best.held_out is not None
    return None
