"""Every kind of system and fusion, and every option, as keywords of `evaluate` or `fuse`."""

import numpy as np

import rocfold as rf
from rocfold.families.public import bare_family
from samples import noisy_probabilities, uneven_costs

SIZE = 150
# By name: the classes, the systems' forms, and the keywords. Two systems or more are fused.
KINDS = {
    "threshold": (2, ["score"], {}),
    "threshold on probabilities": (2, ["probabilities"], {}),
    "cutpoints": (3, ["score"], {"order": [0, 1, 2]}),
    "offsets": (3, ["logits"], {}),
    "multipliers": (3, ["probabilities"], {"family": "multipliers"}),
    "bayes": (3, ["probabilities"], {"family": "bayes"}),
    "labels": (3, ["labels"], {}),
    "own": (2, ["own"], {}),
    "boolean": (2, ["score", "score"], {}),
    "votes": (2, ["score", "probabilities", "labels"], {"rules": "k-of-n"}),
    "likelihood-ratio": (2, ["labels"] * 3, {"rules": "likelihood-ratio"}),
    "majority": (3, ["probabilities", "logits", "labels"], {"rules": "majority"}),
    "priority": (3, ["probabilities", "labels"], {"rules": "priority"}),
    "unanimous": (3, ["probabilities", "labels"], {"rules": "unanimous-or-reject"}),
    "table": (3, ["probabilities", "labels"], {}),
    "shrunk-table": (3, ["probabilities", "labels"], {"rules": "shrunk-table"}),
}
FUNCTIONALS = ["bayes-cost", "costs", "balanced-accuracy", "mcc", "worst-class-error", "f1", "own"]
OPTIONS = ["weights", "priors", "group", "limits", "reject"]


def analysis_of(kind, functional, chosen):
    """The call, its truth and systems, and its keywords."""
    (classes, forms, options), rng = KINDS[kind], np.random.default_rng(0)
    truth, rejects = np.arange(SIZE) % classes, "reject" in chosen
    available = {
        "weights": rng.integers(0, 4, SIZE) / 2,
        "priors": [0.7, 0.3] if classes == 2 else [0.5, 0.3, 0.2],
        "group": rng.integers(0, 40, SIZE),
        "limits": {(0, 1): 0.2},
        "reject": True,
    }
    options = options | {name: available[name] for name in chosen}

    def system(form):
        chances, score = noisy_probabilities(rng, truth, classes, 2), truth + rng.normal(size=SIZE)
        if form == "own":
            settings = {cut: (score > cut) * 1 for cut in (0, 0.5, 1, 2)}
            return rf.Family.from_decisions(truth, settings, reject=rejects)
        said = chances.argmax(axis=1)
        return {
            "score": score,
            "probabilities": chances,
            "logits": 2 * np.log(chances),
            "labels": said,
        }[form]

    systems = {f"s{index}": system(form) for index, form in enumerate(forms)}
    if functional == "costs":
        costs = uneven_costs(rng, classes, classes + rejects)
        costs[:, classes:] = 0.4
        functional = rf.BayesCost(costs)
    elif functional == "own":
        functional = rf.functional(lambda own: own.errors.max(), direction="min")
    return rf.fuse if len(forms) > 1 else rf.evaluate, (truth, systems, functional), options


def check_combination(kind, functional, chosen, folder):
    """None if it works, with a saved policy that gives the reported confusion; else the refusal."""
    call, (truth, systems, functional), options = analysis_of(kind, functional, chosen)
    try:
        best = call(
            truth, systems, functional, folds=2, save=folder / "policy.json", **options
        ).best
    except (rf.InputError, rf.InfeasibleError) as error:
        return str(error)
    policy = rf.load_policy(folder / "policy.json")
    if kind == "own":
        systems = bare_family(systems["s0"]).outputs[:, [0, 0.5, 1, 2].index(policy.setting)]
    applied = rf.confusion(truth, policy.predict(systems), weights=options.get("weights"))
    assert np.array_equal(applied.counts, best.confusion.counts[:, : len(applied.decisions)])
    assert all(limit.status == "met" for limit in best.limits) and best.held_out is not None
    return None
