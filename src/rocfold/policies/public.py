"""The policy that users hold, and the way between it and the bare one."""

import functools
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from rocfold.core.aliases import PathLike, ScoresLike, SeedLike
from rocfold.core.arguments import read_seed
from rocfold.core.arrays import Cells
from rocfold.core.errors import InputError
from rocfold.core.labels import Label
from rocfold.policies.base import FORMAT, BarePolicy, Predictions, SavedPolicy, asked_for
from rocfold.storage.json_fields import Document


@dataclass(frozen=True, eq=False, repr=False)
class Policy:
    """A rule that turns each event's scores into a decision. It is what you deploy.

    Take one from a result, as `result.best.policy`, or from `load_policy`. Printing it gives the
    rule in words. Every policy has `kind`, `decisions` and `tuned_for`. Each of the other
    attributes belongs only to the kinds that its description names. `docs/policy-files.md` defines
    exactly how each kind decides.

    Attributes
    ----------
    kind : str
        The name of its kind, such as "threshold" or "fusion".
    decisions : tuple
        The labels that it may decide.
    tuned_for : dict or None
        The functional, costs and priors that it was chosen for, and the rates to expect of it.
    threshold : float
        For "threshold", the least score that is decided positive. If the scores run the other way,
        it is the greatest.
    order : tuple
        For "cutpoints", the decisions from low score to high.
    cuts : tuple of float
        For "cutpoints", the thresholds between neighbouring decisions in `order`.
    offsets : dict
        For "offsets", what is added to each decision's score before the largest is taken. For
        "multipliers", the offsets that do the same on the logarithms of the scores.
    multipliers : dict
        For "multipliers", what each decision's score is multiplied by before the largest is taken.
    power : float
        For "bayes", the power to which the probabilities are raised.
    matrix : numpy.ndarray
        For "bayes", the tuned costs, with truth down and decisions across. The policy takes the
        decision whose expected cost is least.
    setting : object
        For "setting", the chosen setting of your own family.
    policies : tuple of Policy
        For "mixture", the policies of which one is drawn for each event.
    shares : tuple of float
        For "mixture", the chance that each of the `policies` is drawn.
    systems : tuple of str, or dict
        For "transformed", "cascade", "by-condition" and "detections", the names of the systems that
        it reads. For "fusion", a dict by name of the policies that turn each system's scores into a
        label.
    rule : str
        For "fusion", the name of the rule that combines the systems' labels.
    when_missing : str
        For "fusion", what it does when a system has no score, in words.
    probabilities : callable
        For "transformed", "cascade" and "by-condition", which are the kinds that fuse or
        recalibrate scores. `probabilities(systems)` takes what `predict` takes, and returns an
        array with a column for each of the `labels`. They hold at the priors that the policy was
        tuned for.
    labels : tuple
        For the kinds with `probabilities`, the classes in the order of its columns.
    then : Policy
        For the kinds with `probabilities`, the policy that decides from them.
    by : tuple of str
        For "by-condition", the columns that hold the conditions.
    stages : tuple of tuple of str
        For "cascade" and "cut-cascade", the names of the systems that each stage asks.
    low, high : Policy
        For "cut-cascade", the two thresholds on the first system's score. The second system is
        asked where they disagree.
    between : Policy
        For "cut-cascade", the threshold on the second system's score.

    Examples
    --------
    >>> import rocfold as rf
    >>> truth = ["rock", "rock", "mine", "mine"]
    >>> policy = rf.family(truth, [0.1, 0.3, 0.7, 0.9], positive="mine").best().policy
    >>> print(policy)
    mine if scores ≥ 0.5, otherwise rock
    >>> policy.threshold
    0.5
    >>> policy.predict(0.8)
    'mine'
    >>> policy.predict([0.2, 0.6]).tolist()
    ['rock', 'mine']
    """

    _bare: SavedPolicy
    decisions: tuple[Label, ...] = field(init=False)
    tuned_for: Document | None = field(default=None, kw_only=True)
    # The files that it was tuned on, which it must not be written over.
    _input_files: tuple[Path, ...] = field(default=(), kw_only=True)
    # The file that it was loaded from, which it may be saved over but not exported over.
    _loaded_from: tuple[Path, ...] = field(default=(), kw_only=True)

    def __post_init__(self) -> None:
        publish = functools.partial(public_policy, input_files=self._input_files)
        vars(self).update(self._bare.attributes(publish), decisions=self._bare.decisions)

    if TYPE_CHECKING:
        # The attributes of its kind.
        def __getattr__(self, name: str) -> Any: ...

    @property
    def kind(self) -> str:
        """The name of its kind, such as "threshold" or "fusion"."""
        return self._bare.kind

    def predict(self, scores: ScoresLike | None) -> Any:
        """Return the decision for one event, or the decisions for many.

        Predicting needs only NumPy, and does not load Numba.

        Parameters
        ----------
        scores
            The outputs of the systems that the policy reads. Frames and dicts are matched by name,
            and the columns of a bare array follow the order of the labels. A fusion needs a frame,
            or a dict by system name. It falls back on its other systems where a score is None or
            NaN.

        Returns
        -------
        label or numpy.ndarray
            One of `decisions` for one event, or an array of them for many.

        Raises
        ------
        InputError
            If a system or a column that the policy needs is not there, or a score is missing and
            nothing can stand in for it.
        """
        return _as_labels(bare_policy(self).predict_codes(scores), self.decisions)

    def asked(self, systems: ScoresLike | None) -> dict[str, Any]:
        """Return which systems the policy asks about each event.

        Parameters
        ----------
        systems
            Whatever `predict` takes. A cascade needs a system's outputs only where it asks for
            them. In a dict they may therefore be a function, which takes either no arguments or the
            rows that it is asked about.

        Returns
        -------
        dict
            For each system's name, a bool for one event, or an array of them for many.
        """
        predictions = bare_policy(self).seeded(0).predict_codes(systems)
        priced = (self.tuned_for or {}).get("prices") or ()
        asked = {str(name): np.zeros(len(predictions.codes), dtype=np.bool_) for name in priced}
        asked |= asked_for(bare_policy(self), predictions)
        if predictions.is_one_event:
            return {name: bool(asks[0]) for name, asks in asked.items()}
        return asked

    def save(self, path: PathLike) -> None:
        """Write the policy as JSON, which `load_policy` and `rocfold apply` read.

        Parameters
        ----------
        path
            The file to write.

        Raises
        ------
        InputError
            If the file cannot be written, or is one that the policy was tuned on.
        """
        from rocfold.policy_files.files import save_policy

        save_policy(self, path, self._input_files)

    def export(self, path: PathLike) -> None:
        """Write the policy as a Python file whose `predict` needs only the standard library.

        `docs/deploying.md` says how to call it.

        Parameters
        ----------
        path
            The file to write.

        Raises
        ------
        InputError
            If the file cannot be written, or is one that the policy was tuned on or loaded from.
        """
        from rocfold.policy_files.export import export_policy

        export_policy(self, path, self._input_files + self._loaded_from)

    def to_dict(self) -> Document:
        """Return what `save` writes, as a dict."""
        document = {"format": FORMAT, **self._bare.document()}
        if self.tuned_for is not None:
            document["tuned_for"] = self.tuned_for
        return document

    def __str__(self) -> str:
        return str(self._bare)

    def __repr__(self) -> str:
        return repr(self._bare)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Policy) and self._bare == saved_policy(other)

    def __hash__(self) -> int:
        return hash(self._bare)


@dataclass(frozen=True, eq=False, repr=False)
class RandomPolicy(Policy):
    """A `Policy` that draws at random for each event, as one of the kind "mixture" does."""

    def predict(self, scores: ScoresLike | None, *, rng: SeedLike = None) -> Any:
        """Return the decision for one event, or the decisions for many.

        Parameters
        ----------
        scores
            As in `Policy.predict`.
        rng
            A seed, or a NumPy generator. Without it, the decisions vary from call to call.

        Returns
        -------
        label or numpy.ndarray
            One of `decisions` for one event, or an array of them for many.
        """
        seeded = bare_policy(self).seeded(read_seed(rng))
        return _as_labels(seeded.predict_codes(scores), self.decisions)


def public_policy(
    bare: BarePolicy, tuned_for: Document | None = None, input_files: tuple[Path, ...] = ()
) -> Policy:
    """Return the policy as users hold it."""
    policy_type = RandomPolicy if bare.is_random else Policy
    return policy_type(bare, tuned_for=tuned_for, _input_files=input_files)


def saved_policy(policy: Policy) -> SavedPolicy:
    """Return what is inside a user's policy, of whatever kind."""
    return policy._bare  # noqa: SLF001


def bare_policy(policy: Policy) -> BarePolicy:
    """Return the rule inside a user's policy, which must be one that decides events."""
    saved = saved_policy(policy)
    if not isinstance(saved, BarePolicy):
        raise InputError(
            "This policy keeps a detector's marks, and decides no events. Use its predict, or "
            "rocfold apply or check on files of marks."
        )
    return saved


def has_prices(policy: Policy) -> bool:
    """Return whether it matters which systems the policy asks."""
    return bare_policy(policy).asks_in_turn or "prices" in (policy.tuned_for or {})


def _as_labels(predictions: Predictions, decisions: tuple[Label, ...]) -> Label | Cells:
    if predictions.is_one_event:
        return decisions[int(predictions.codes[0])]
    # NumPy would turn numbers into text if they were mixed with it.
    have_one_type = len({type(decision) for decision in decisions}) == 1
    return np.array(decisions, dtype=None if have_one_type else object)[predictions.codes]
