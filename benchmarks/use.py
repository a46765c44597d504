"""Conditions, looks and cascades: their time beside a plain `recommend`, and their cost on new
events beside the scripts that a user would write."""

import functools
import itertools

import numpy as np
import pandas as pd
from scipy.special import softmax
from scipy.stats import gmean
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import train_test_split

import rocfold as rf
from benchmarks.harness import header, row, timed
from benchmarks.league import COST_FLOOR, SIZES, SPLITS, cost_matrix
from benchmarks.league_tables import KINDS, SEEN, UNSEEN, score_table

EVENTS = 100_000
PRICES = {"a": 1, "b": 4, "c": 10, "d": 40}
DEAR_PRICE = 20
DEAR_SHARE = 0.25
SEEDS = range(10)
NEW_EVENTS = 50_000


def four_systems(classes, events, rng, quality=1.0):
    """One score for two classes, or else probabilities. `quality` scales the first's signal."""
    truth = rng.integers(classes, size=events)
    systems = {}
    for name, signal in zip(PRICES, (1.0 * quality, 1.2, 1.5, 1.8)):
        if classes == 2:
            systems[name] = signal * truth + rng.normal(size=events)
        else:
            logits = np.reshape(signal, (-1, 1)) * np.eye(classes)[truth]
            systems[name] = softmax(logits + rng.normal(size=logits.shape), axis=1)
    return truth, systems


def times():
    header("classes", "plain, seconds", "50 conditions ÷ plain", "a cascade ÷ plain (targets 3)")
    for classes in (2, 5):
        rng = np.random.default_rng(0)
        site = rng.integers(50, size=EVENTS)
        truth, systems = four_systems(classes, EVENTS, rng, quality=rng.uniform(0, 2, 50)[site])
        plain, by_site, cascade = (
            timed(functools.partial(rf.recommend, truth, systems, **options), repeats=1)[0]
            for options in ({}, {"by": site}, {"prices": PRICES, "budget": 10})
        )
        row(classes, f"{plain:.1f}", f"{by_site / plain:.2f}", f"{cascade / plain:.2f}")


def cascade_in_one_split(all_truth, all_systems, size, goal, split):
    """Return rocfold's cost on the new events, the script's, and rocfold's price ÷ the budget."""
    tuning, new = train_test_split(
        np.arange(len(all_truth)),
        train_size=min(size, len(all_truth) // 2),
        stratify=all_truth,
        random_state=split,
    )
    # The system that errs least is taken to be the dear one.
    ranked = sorted(all_systems, key=lambda scores: np.mean(scores.argmax(axis=1) != all_truth))
    dear, _, cheap = ranked
    costs = cost_matrix(goal, all_truth.max() + 1, np.random.default_rng([size, split]))
    budget = 1 + DEAR_PRICE * DEAR_SHARE
    policy = rf.recommend(
        all_truth[tuning],
        {"cheap": cheap[tuning], "dear": dear[tuning]},
        costs=costs,
        prices={"cheap": 1, "dear": DEAR_PRICE},
        budget=budget,
        folds=0,
    ).best.policy
    scores = {"cheap": cheap[new], "dear": dear[new]}
    is_unsure = cheap[new].max(axis=1) < np.quantile(cheap[tuning].max(axis=1), DEAR_SHARE)
    by_script = (np.where(is_unsure[:, None], dear[new], cheap[new]) @ costs).argmin(axis=1)
    ours, theirs = (
        costs[all_truth[new], said].mean() for said in (policy.predict(scores), by_script)
    )
    return ours, theirs, (1 + DEAR_PRICE * policy.asked(scores)["dear"].mean()) / budget


def cascades():
    cells = []
    for name, kind in itertools.product(SEEN + UNSEEN, KINDS):
        table = score_table(name, kind)
        for size, goal in itertools.product(SIZES, ("equal costs", "uneven costs")):
            splits = [cascade_in_one_split(*table, size, goal, split) for split in range(SPLITS)]
            ours, theirs, spent = np.mean(splits, axis=0)
            cells.append((size, (ours + COST_FLOOR) / (theirs + COST_FLOOR), spent))
    header(
        "tuning events", "cost ÷ the script's", "ahead in", "mean price ÷ budget (target 1 ± 0.05)"
    )
    for size, own in pd.DataFrame(cells, columns=["size", "ratio", "spent"]).groupby("size"):
        ahead = f"{(own.ratio < 1).sum()} of {len(own)}"
        row(f"{size:,}", f"{gmean(own.ratio):.3f}", ahead, f"{own.spent.mean():.3f}")


def at_sites(events, sites, spread, seed, rng):
    """Two scores, whose signal and level vary between sites by about `spread`."""
    signals, levels = spread * np.random.default_rng(seed).normal(size=(2, sites, 2))
    site = rng.integers(sites, size=events)
    truth = rng.integers(2, size=events)
    scores = (1.5 + signals[site]) * truth[:, None] + levels[site] + rng.normal(size=(events, 2))
    return truth, scores, site


def errors_at_sites(events, sites, spread, seed):
    rng = np.random.default_rng([seed, events])
    truth, scores, site = at_sites(events, sites, spread, seed, rng)
    new_truth, new, new_site = at_sites(NEW_EVENTS, sites, spread, seed, rng)
    policy = rf.recommend(truth, dict(zip("ab", scores.T)), by=site, folds=0).best.policy
    decisions = [policy.predict({**dict(zip("ab", new.T)), "condition": new_site})]

    def with_sites(scores, site):
        flags = np.eye(sites)[site]
        return np.hstack([scores, flags, flags * scores[:, :1], flags * scores[:, 1:]])

    decisions.append(LogisticRegression().fit(scores, truth).predict(new))
    model = LogisticRegression(max_iter=500).fit(with_sites(scores, site), truth)
    decisions.append(model.predict(with_sites(new, new_site)))
    return [np.mean(decided != new_truth) for decided in decisions]


def conditions():
    header(
        "sites", "events", "spread", "error", "÷ one regression", "÷ one with terms for each site"
    )
    for (sites, events), spread in itertools.product(((4, 400), (30, 3000)), (0, 0.2, 0.7)):
        errors = [errors_at_sites(events, sites, spread, seed) for seed in SEEDS]
        ours, *theirs = np.mean(errors, axis=0)
        row(sites, f"{events:,}", spread, f"{ours:.2%}", *(f"{ours / one:.3f}" for one in theirs))


def looks_at(objects, world, rng):
    track = np.repeat(np.arange(objects), rng.integers(2, 9, objects))
    truth = track % 2
    noise = rng.normal(size=len(track))
    scores = {
        "normal noise": truth + noise,
        "skewed noise": np.exp(1.5 * (truth + noise)),
        "wild looks": truth + noise / np.abs(rng.normal(size=len(track))),
        "rare glints": 4 * truth * (rng.random(len(track)) < 0.35) + noise,
    }
    return pd.DataFrame({"track": track, "truth": truth, "radar": scores[world]})


def errors_with_looks(world, seed):
    rng = np.random.default_rng(seed)
    table, new = looks_at(400, world, rng), looks_at(NEW_EVENTS // 5, world, rng)
    policy = rf.recommend("truth", table, looks="track", folds=0).best.policy
    errors = [(policy.predict(new) != new.truth).groupby(new.track).mean().mean()]
    for way in ("mean", "max"):
        tuning, judging = (each.groupby("track").agg(way) for each in (table, new))
        cuts = tuning.radar.to_numpy()
        cut = cuts[((cuts >= cuts[:, None]) != tuning.truth.to_numpy()).sum(axis=1).argmin()]
        errors.append(np.mean((judging.radar >= cut) != judging.truth))
    return errors


def looks():
    header("looks", "error", "÷ a threshold on the mean", "÷ one on the maximum")
    for world in ("normal noise", "skewed noise", "wild looks", "rare glints"):
        ours, *theirs = np.mean([errors_with_looks(world, seed) for seed in SEEDS], axis=0)
        row(world, f"{ours:.2%}", *(f"{ours / one:.3f}" for one in theirs))


def main():
    for table in (times, cascades, conditions, looks):
        table()
        print()
