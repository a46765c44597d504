"""What the name of a column, a sheet or a file suggests that it holds.

Only the plainest bookkeeping is left out on its name alone. Any other hint needs the values to
agree with it.
"""

import re

from rocfold.core.labels import match_key

ROW_NUMBERS = "row numbers"
AN_ID = "an id"
A_GROUPING = "a grouping"

# Patterns for the `match_key` of a column that is no system, each with the reason to give.
_BOOKKEEPING = (
    (r"|unnamed: ?\d+|row ?(names?|no|num|number)?|index|idx|#|no\.?", ROW_NUMBERS),
    (r"\.\.\.\d+|__index_level_\d+__", ROW_NUMBERS),
    (r"id|.*[ _.-]id|id[ _.-].*|uuid", AN_ID),
    (r"((sample|case|event)[ _.-]?)?weights?", "looks like weights, but is not named as such"),
    (r"groups?|folds?|split|resample|subject|patient|scene|site|session", A_GROUPING),
)
_CAMEL_CASE_ID = r".*[a-z](Id|ID)"

# The patterns below are for a name's words, in lower case and with one space between them.
_TRUTH = (
    r"truth|groundtruth|true|ytrue|actuals?|gt|gold|obs|observed|targets?|labels?|y|class|outcome"
    r"|reference"
)
_OUTPUT = (
    r"y?pred\w*|y?prob\w*|\w*scores?|logits?|ratings?|rank|conf|confidence|outputs?|decisions?"
    r"|y?hat|estimate\w*|softmax|posteriors?|llr|similarity|distance|votes?|guess"
)
_DECISION = r"y?pred|predicted|predictions?|label|class|decision|y?hat|answer|top ?1|argmax"
_CONFIDENCE = r"conf|confidence|certainty|max ?prob\w*|top ?1? ?(prob\w*|score)"
_VERDICT = r"(in)?correct\w*|right|wrong|hit|miss\w*|match\w*|ok|err|errors?|acc|accura\w+|success"
_LOSS = r"loss|nll|residuals?|brier|entropy|true|" + _VERDICT
_NUMBERED = r" ?(no|nr|num|number|index|idx|key|code|n)?"
_EVENT = (
    r"(case|subject|subj|patient|participant|record|row|line|image|img|sample|example|item|event"
    r"|inst|instance|trial|frame|obs|observation|file|utt|utterance|clip|doc|question|serial|seq)"
    + _NUMBERED
    + r"|.* (idx|nr|key|ids)|(orig|original|source|data|test|val) index|level \d|key|nr|n|i|[psu]id"
)
_RUN = (
    r"((cv|k|test|outer|inner|global|random) ?)?"
    r"(fold|split|run|seed|repeat|repetition|rep|epoch|step|iter|iteration|batch|year)" + _NUMBERED
)
_TIME = (
    r"(.* )?(timestamp|datetime|date)( (utc|ms|s|ns))?|.*ed at"
    r"|((start|end|event|fit|train|test|score|predict|prediction|inference|run|wall|unix|elapsed)"
    r" ?)?time( (s|sec|seconds|ms|us|ns|utc|stamp))?|elapsed( .*)?"
)
_SYSTEM = (
    r"(models?|systems?|classifier|clf|method|algorithm|algo|learner|estimator|detector|matcher"
    r"|modality|reader|rater|architecture|arch|backbone|checkpoint|pipeline|workflow|wflow|config"
    r"|marker|predictor)( ?(name|id|type|no|number))?"
)


def bookkeeping_reason(name: str) -> str | None:
    """Return why the name shows that its column is no system, or None if it does not."""
    for pattern, reason in _BOOKKEEPING:
        if re.fullmatch(pattern, match_key(name)):
            return AN_ID if name[-2:].lower() == "id" else reason
    return AN_ID if re.fullmatch(_CAMEL_CASE_ID, name) else None


def words_of(name: object) -> list[str]:
    """Return the name's words in lower case: "trueLabel_2" has "true", "label" and "2"."""
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", str(name))
    return re.findall(r"[^\W\d_]+|\d+", spaced.casefold())


def suggests_output(name: object) -> bool:
    """Return whether the name is like that of a classifier's scores or predictions."""
    return _has_word(_OUTPUT, name)


def suggests_truth(name: object) -> bool:
    """Return whether the name is like that of a truth, and not that of a prediction."""
    return _has_word(_TRUTH, name) and not suggests_output(name)


def names_truth_alone(name: object) -> bool:
    """Return whether a file's name is like that of a truth, and cannot be that of a class."""
    is_plain = _has_word(r"truths?|groundtruth|labels?|gt|y ?(true|test|val)|actuals?", name)
    return is_plain and not suggests_output(name)


def names_only_a_decision(name: object) -> bool:
    """Return whether the name says that its column is a predicted label, and nothing of whose."""
    return _is_all(rf"(({_DECISION}) ?)+", name)


def names_only_an_output(name: object) -> bool:
    """Return whether the name says that its column is a probability, and nothing of whose."""
    return _is_all(r"((y?pred\w*|y?prob\w*|scores?|p|label|class|top|max) ?)+", name)


def suggests_decision(name: object) -> bool:
    """Return whether the name is like that of a predicted label."""
    return _has_word(_DECISION, name)


def suggests_confidence(name: object) -> bool:
    """Return whether the name is like that of the confidence in a predicted label."""
    return _has_word(_CONFIDENCE, name)


def suggests_verdict(name: object) -> bool:
    """Return whether the name is like that of a flag for right or wrong."""
    return _has_word(_VERDICT, name)


def says_right_or_wrong(name: object) -> bool:
    """Return whether the name is that of a flag for right or wrong, and can hardly be another's."""
    is_flag = _has_word(r"(in|is)?correct|wrong|misclassified|acc|accuracy|exact match", name)
    return is_flag and not suggests_output(name)


def suggests_loss(name: object) -> bool:
    """Return whether the name is like that of how well each event was predicted."""
    return _has_word(_LOSS, name)


def suggests_event(name: object) -> bool:
    """Return whether the name is like that of a column that tells the events apart."""
    return bookkeeping_reason(str(name)) in (AN_ID, ROW_NUMBERS) or _is_all(_EVENT, name)


def suggests_run(name: object) -> bool:
    """Return whether the name is like that of the number of a fold, a run or an epoch."""
    return _is_all(_RUN, name)


def suggests_fold(name: object) -> bool:
    """Return whether the name is like that of a fold's number, and cannot be a classifier's."""
    return suggests_run(name) and _has_word(r"k?fold|split|seed|repeat|repetition", name)


def suggests_time(name: object) -> bool:
    """Return whether the name is like that of a date, a clock time or a running time."""
    return _is_all(_TIME, name)


def suggests_system(name: object) -> bool:
    """Return whether the name is like that of a column that says whose output a row holds."""
    return _is_all(_SYSTEM, name)


def _has_word(pattern: str, name: object) -> bool:
    return re.search(rf"\b({pattern})\b", " ".join(words_of(name))) is not None


def _is_all(pattern: str, name: object) -> bool:
    return re.fullmatch(pattern, " ".join(words_of(name))) is not None
