"""The AUC and the ROC curve of 10⁷ events, beside the fastest other libraries."""

import functools

import numpy as np
import polars as pl
import polars_ds
import rapidstats.metrics
import scors
from sklearn import metrics

import rocfold as rf
from benchmarks.harness import added_mib, header, one_score, row, timed

EVENTS = 10**7
# For each share of positives, the most time that the AUC and the curve should take.
TARGETS = {0.1: ("0.6 sorts", "1 sort"), 0.5: ("1.3 sorts", "2 sorts")}


def auc_peers(truth, scores, weights):
    """Each peer gets the containers that suit it, made before the clock starts."""
    table = pl.DataFrame({"truth": truth == 1, "score": scores})
    flags = truth.astype(np.uint8)
    peers = {
        "scikit-learn": lambda: metrics.roc_auc_score(truth, scores, sample_weight=weights),
        "rapidstats": lambda: rapidstats.metrics.roc_auc(table["truth"], table["score"], weights),
        "scors": lambda: scors.roc_auc(flags, scores, weights=weights),
        "polars-ds": lambda: table.select(polars_ds.query_roc_auc("truth", "score")).item(),
    }
    return peers if weights is None else {name: peers[name] for name in list(peers)[:3]}


def curve_peers(truth, scores, weights):
    table = pl.DataFrame({"truth": truth == 1, "score": scores})

    def by_rapidstats():
        return rapidstats.metrics.confusion_matrix_at_thresholds(
            table["truth"], table["score"], metrics=["fpr", "tpr"], sample_weight=weights
        )

    peers = {
        "scikit-learn": lambda: metrics.roc_curve(
            truth, scores, sample_weight=weights, drop_intermediate=False
        ),
        "rapidstats": by_rapidstats,
        "polars-ds": lambda: table.select(polars_ds.query_tpr_fpr("truth", "score").alias("roc")),
    }
    return peers if weights is None else {name: peers[name] for name in list(peers)[:2]}


def area_of(answer):
    """Of any library's answer, so that they can be checked against each other."""
    if isinstance(answer, pl.DataFrame) and "metric" in answer.columns:
        answer = [answer.filter(metric=name)["value"].to_numpy() for name in ("fpr", "tpr")]
    elif isinstance(answer, pl.DataFrame):
        answer = [answer.unnest("roc")[name].to_numpy() for name in ("fpr", "tpr")]
    return answer if np.isscalar(answer) else np.trapezoid(np.sort(answer[1]), np.sort(answer[0]))


def whole_curve(truth, scores, **options):
    curve = rf.roc(truth, scores, **options)
    return curve.fpr, curve.tpr, curve.thresholds


def race(job, share, ours, peers, sort, target):
    seconds, answer = timed(ours)
    times = {}
    for name, peer in peers.items():
        times[name], theirs = timed(peer, 1)
        assert np.isclose(area_of(theirs), area_of(answer), rtol=0, atol=1e-6), name
    fastest = min(times, key=times.get)
    lead = f"{times[fastest] / seconds:.1f} × {fastest}"
    row(job, f"{share:.0%}", f"{seconds:.3f}", f"{seconds / sort:.2f}", lead, target)


def main():
    header("job", "positives", "seconds", "÷ `np.sort`", "lead on the fastest peer", "target")
    for share, (for_auc, for_curve) in TARGETS.items():
        truth, scores = one_score(EVENTS, share)
        sort, each = (
            timed(functools.partial(np.sort, scores))[0],
            np.random.default_rng(1).random(EVENTS),
        )
        for job, ours, peers, weights, target in (
            ("AUC", rf.auc, auc_peers, None, f"7 ×; {for_auc}"),
            ("ROC curve", whole_curve, curve_peers, None, f"6 ×; {for_curve}"),
            ("weighted AUC", rf.auc, auc_peers, each, "2 ×"),
            ("weighted ROC curve", whole_curve, curve_peers, each, "2 ×"),
        ):
            ours = functools.partial(ours, truth, scores, weights=weights)
            race(job, share, ours, peers(truth, scores, weights), sort, target)
        names = np.array(["clutter", "target"])[truth]
        for job, labels, values, positive in (
            ("AUC, float32 scores", truth, scores.astype(np.float32), 1),
            ("AUC, string labels", names, scores, "target"),
        ):
            peers = {"scikit-learn": functools.partial(metrics.roc_auc_score, labels, values)}
            race(
                job,
                share,
                functools.partial(rf.auc, labels, values, positive=positive),
                peers,
                sort,
                "5 ×",
            )
    extra = (
        added_mib(rf.auc, functools.partial(one_score, share=0.5), EVENTS) * 2**20 / scores.nbytes
    )
    print(
        f"\n`np.sort`: {sort:.3f} s. The AUC's extra memory: {extra:.2f} × the scores (target 1.5)."
    )
