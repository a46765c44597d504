"""One seeded trial of each promise about conditions, looks and cascades."""

from dataclasses import dataclass
from functools import partial

import numpy as np
from scipy.special import softmax
from scipy.stats import norm

import rocfold as rf
from validation.promise import Outcome, Promise, covers

FRESH_EVENTS = 60_000
GAP = 2.0
WITHIN_GROUP = 0.5


@dataclass(frozen=True)
class Sites:
    """Two classes at sites of these `sizes`, with a normal score that each site `shifts`."""

    name: str
    sizes: tuple[int, ...]
    positive_share: float = 0.5
    # Events come in groups of this size, which share a class and half of their noise's variance.
    per_group: int = 1
    # Whether each group has one event at every site.
    groups_cross: bool = False
    is_weighted: bool = False
    miss_cost: float = 1.0
    fpr_limit: float | None = None

    def draw(self, rng, shifts=0.0):
        site = np.repeat(np.arange(len(self.sizes)), self.sizes)
        group = np.arange(len(site)) // self.per_group
        if self.groups_cross:
            site = np.arange(len(site)) % len(self.sizes)
        truth = (rng.random(group[-1] + 1) < self.positive_share).astype(int)[group]
        shared = WITHIN_GROUP * (self.per_group > 1)
        noise = shared**0.5 * rng.normal(size=group[-1] + 1)[group]
        noise += (1 - shared) ** 0.5 * rng.normal(size=len(site))
        options = {
            "by": site,
            "group": group if self.per_group > 1 else None,
            "weights": rng.lognormal(size=len(site)) if self.is_weighted else None,
            "costs": None if self.miss_cost == 1 else [[0, 1], [self.miss_cost, 0]],
            "limits": None if self.fpr_limit is None else {"fpr": self.fpr_limit},
            "rng": rng,
        }
        return truth, GAP * truth + noise + np.broadcast_to(shifts, len(self.sizes))[site], options

    def true_values(self, threshold, shifts):
        """Each site's value of the functional, and its false positive rate."""
        fpr = norm.sf(threshold - shifts)
        fnr = norm.cdf(threshold - shifts - GAP)
        if self.fpr_limit is not None:
            return 1 - fnr, fpr
        return (1 - self.positive_share) * fpr + self.positive_share * self.miss_cost * fnr, fpr


WORLDS = [
    Sites("2 sites of 100", (100, 100)),
    Sites("6 sites of 20 to 600", (600, 300, 150, 80, 40, 20)),
    Sites("50 sites of 30", (30,) * 50),
    Sites("5 sites, a rare and costly class", (800, 400, 200, 100, 50), 0.05, miss_cost=10),
    Sites("5 sites, FPR within 1%", (1500, 800, 400, 200, 100), fpr_limit=0.01),
    Sites("4 sites, uneven weights", (400, 200, 100, 100), is_weighted=True, miss_cost=3),
    Sites("3 sites of 4 to 24 groups", (240, 120, 40), per_group=10),
    Sites("4 sites that share 60 groups", (60,) * 4, per_group=4, groups_cross=True),
]


def shifts_of(world):
    return np.linspace(-0.6, 0.6, len(world.sizes))


def they_differ(world, do_matter, rng):
    truth, scores, options = world.draw(rng, shifts_of(world) * do_matter)
    return rf.evaluate(truth, scores, **options).best.held_out.difference.detected


def all_intervals_cover(world, rng):
    """The size is the median width of an interval."""
    shifts = shifts_of(world)
    truth, scores, options = world.draw(rng, shifts)
    best = rf.evaluate(truth, scores, **options).best
    values, rates = world.true_values(best.policy.threshold, shifts)
    found = []
    for each in best.held_out.conditions:
        (site,) = each.condition.values()
        # The limit is what such a user looks at.
        figure, true = (each.limits[0], rates) if each.limits else (each, values)
        found.append(covers(figure.interval, true[site]))
    judged = [outcome for outcome in found if outcome.occurred is not None]
    return Outcome(all(one.occurred for one in judged), np.median([one.size for one in judged]))


def by_condition_is_better(world, do_matter, rng):
    truth, scores, options = world.draw(rng, 2 * shifts_of(world) * do_matter)
    return rf.recommend(truth, scores, **options).condition_verdict == "better"


def by_condition_is_better_in_each(rng):
    """Rules of their own come nearer to the limit than one that must suit the unluckiest site."""
    truth, scores, options = Sites("", (800, 600, 400, 200), fpr_limit=0.05).draw(rng)
    return rf.recommend(truth, scores, limits_in_each=True, **options).condition_verdict == "better"


def by_condition_is_better_for_a_biased_model(rng):
    """Correcting each site would also correct a bias that they share, which is not their doing."""
    truth = np.arange(900) % 3
    logits = 3 * (1.5 * np.eye(3)[truth] + rng.normal(size=(900, 3))) + [3, 0, -2]
    result = rf.recommend(truth, softmax(logits, axis=1), by=rng.integers(4, size=900), rng=rng)
    return result.condition_verdict == "better"


def guarantee_in_each_is_broken(analysis, is_alike, rng):
    """The size is the mean of the sites' true positive rates."""
    world = Sites("", (1200, 800, 500, 500), fpr_limit=0.05)
    shifts = shifts_of(world) * (not is_alike)
    truth, scores, options = world.draw(rng, shifts)
    try:
        result = analysis(truth, scores, limits_in_each=True, guarantee=0.9, folds=0, **options)
    except rf.InfeasibleError:
        return Outcome(None)
    # Evenly spaced quantiles stand for the whole law.
    noise = norm.ppf((np.arange(20_000) + 0.5) / 20_000)
    rates = [
        [
            result.best.policy.predict({"scores": noise + shift + gap, "condition": site}).mean()
            for site, shift in enumerate(shifts)
        ]
        for gap in (0, GAP)
    ]
    return Outcome(bool(max(rates[0]) > world.fpr_limit), np.mean(rates[1]))


def cheap_and_dear(events, rng):
    truth = np.arange(events) % 2
    gaps = {"cheap": 1.5, "dear": 2.5}
    return truth, {name: gap * truth + rng.normal(size=events) for name, gap in gaps.items()}


CASCADE = {"prices": {"cheap": 1, "dear": 20}, "budget": 7}


def cascade_interval_covers(events, rng):
    best = rf.recommend(*cheap_and_dear(events, rng), rng=rng, **CASCADE).best
    truth, systems = cheap_and_dear(FRESH_EVENTS, rng)
    return covers(best.held_out.interval, np.mean(best.policy.predict(systems) != truth))


def cascade_guarantee_is_broken(rng):
    """The size is the true positive rate."""
    options = {"limits": {"fpr": 0.05}, "guarantee": 0.9, "folds": 0, "rng": rng}
    try:
        policy = rf.recommend(*cheap_and_dear(800, rng), **options, **CASCADE).best.policy
    except rf.InfeasibleError:
        return Outcome(None)
    truth, systems = cheap_and_dear(4 * FRESH_EVENTS, rng)
    decided = policy.predict(systems)
    return Outcome(bool(decided[truth == 0].mean() > 0.05), decided[truth == 1].mean())


def looks_at(objects, rng):
    track = np.repeat(np.arange(objects), rng.integers(1, 6, objects))
    truth = track % 2
    scores = np.exp(truth + 0.5 * rng.normal(size=objects)[track] + rng.normal(size=len(track)))
    return truth, {"radar": scores, "track": track}


def interval_of_looks_covers(rng):
    best = rf.evaluate(*looks_at(200, rng), looks="track", rng=rng).best
    truth, new = looks_at(FRESH_EVENTS // 3, rng)
    first_looks = np.unique(new["track"], return_index=True)[1]
    return covers(best.held_out.interval, np.mean((best.policy.predict(new) != truth)[first_looks]))


def _promises():
    for title, trial, low, high, trials in (
        (
            "conditions differ, when they do not",
            partial(they_differ, do_matter=False),
            0,
            0.05,
            1000,
        ),
        ("every condition's interval covers", all_intervals_cover, 0.93, 1, 1000),
        (
            "by condition is better, when they do not matter",
            partial(by_condition_is_better, do_matter=False),
            0,
            0.05,
            200,
        ),
    ):
        for world in WORLDS:
            yield Promise(title, partial(_in_world, trial, world), low, high, trials, world.name)
    title = "by condition is better, for a model that is biased everywhere"
    yield Promise(title, partial(by_condition_is_better_for_a_biased_model), 0, 0.05, 200)
    title = "by condition is better, under a limit in each of 4 like conditions"
    yield Promise(title, partial(by_condition_is_better_in_each), 0, 0.05, 200)
    shifted = Sites("", (600,) * 4, fpr_limit=0.05)
    yield Promise(
        "conditions differ, when they do", partial(they_differ, shifted, True), 0.8, 1, 200
    )
    title = "by condition is better, when they matter"
    yield Promise(title, partial(by_condition_is_better, shifted, True), 0.8, 1, 200)
    for analysis in (rf.evaluate, rf.recommend):
        for is_alike, sites in ((True, "like"), (False, "unlike")):
            title = f"{analysis.__name__}: a guarantee in each of 4 {sites} conditions is broken"
            yield Promise(title, partial(guarantee_in_each_is_broken, analysis, is_alike), 0, 0.1)
    title = "recommend: a cascade's guarantee is broken"
    yield Promise(title, partial(cascade_guarantee_is_broken), 0, 0.1)
    for events in (200, 800):
        title = f"recommend: a cascade's held-out interval covers, {events} events"
        yield Promise(title, partial(cascade_interval_covers, events), 0.92, 0.98, 400)
    title = "held out, the interval covers for 200 objects with looks"
    yield Promise(title, partial(interval_of_looks_covers), 0.92, 0.98)


def _in_world(trial, world, rng):
    return trial(world, rng=rng)


PROMISES = list(_promises())
