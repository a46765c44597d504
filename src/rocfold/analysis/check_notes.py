"""The sentences on what a check could not do, and on what it assumed."""

from rocfold.core.errors import listing
from rocfold.core.events import Events
from rocfold.monitoring.baseline import Baseline
from rocfold.policies.base import Values


def notes_on(
    baseline: Baseline, events: Events, values: Values, *, gaps: int, are_left_out: bool
) -> list[str]:
    """Return the notes on testing these events, with these outputs.

    `gaps` of them lack a score, and those either `are_left_out` of the tests or not.
    """
    if not baseline.references:
        return ["The policy has no record of its tuning, so drift cannot be tested."]
    notes = []
    if are_left_out:
        notes.append(
            f"A score is missing in {gaps:,} of the events. The tests of errors and scores "
            "leave those out, since the expected figures are for complete events."
        )
    elif gaps and baseline.profiles:
        notes.append(
            f"A score is missing in {gaps:,} of the events. The test of the scores counts a "
            "missing one as the lowest of all."
        )
    tuning = baseline.tuning
    if tuning is None:
        return [*notes, _without_counts(baseline, events)]
    if not baseline.is_held_out and baseline.references[0].luck:
        notes.append(
            "Nothing was held out in the tuning, so the expected rates are optimistic. The test "
            "allows for that, and so may miss a small change in them."
        )
    if tuning.is_grouped and events.groups is None:
        notes.append(
            "The policy was tuned on groups of events. If these are in groups too, name them in "
            "`group=`, or chance will pass for drift."
        )
    if tuning.is_weighted and events.weights is None:
        notes.append(
            "The policy was tuned on weighted events. If these were sampled in the same way, give "
            "their `weights=`, or the sampling will pass for drift."
        )
    if baseline.lacks_profiles:
        notes.append(
            "The policy's record has no profile of the scores, as after tuning on Dask or in a "
            "report's explorer. So they are not tested, and a drift in them can pass for one in "
            "the class mix."
        )
    unread = {profile.source.name for profile in baseline.profiles} - set(values)
    if unread:
        notes.append(f"The scores of {listing(sorted(unread))} are not there to be tested.")
    return notes


def _without_counts(baseline: Baseline, events: Events) -> str:
    lack = "The policy's record has no counts and no profile of the scores"
    cure = "For the whole test, tune it again, and in memory if it was tuned on Dask."
    has_sizes = baseline.references[0].sizes.any()
    if not has_sizes and not baseline.mixes:
        if events.groups is not None or events.weights is not None:
            cure = f"Its counts can be recovered only without `group=` and `weights=`. {cure}"
        return f"{lack}, so the error of its rates is unknown and drift cannot be tested. {cure}"
    untested = ["the scores"]
    if not has_sizes:
        untested.insert(0, "the errors")
    if not baseline.mixes:
        untested.insert(0, "the class mix")
    return (
        f"{lack}, so {' and '.join(untested)} cannot be tested. The rest is tested as if the "
        "tuning events were independent, and as few as its figures allow, which finds only a "
        f"large change. {cure}"
    )
