"""The few large figures at the top of a page about detectors."""

import math

from rocfold.learning.detection.choosing import FUSION
from rocfold.report.answer import capitalised
from rocfold.report.detection.words import MarkWording, rate_text, share_interval
from rocfold.report.key_figures import VERDICTS
from rocfold.report.layout.blocks import KeyFigure
from rocfold.report.text_table import percent
from rocfold.results.detection.result import Detections

_OPTIMISTIC = "optimistic, since these images tuned it"


def key_figures(result: Detections, words: MarkWording) -> list[KeyFigure]:
    """Return what is found and at what price, the goal's own value, and the gain of fusion."""
    best = result.best
    counts = (best.held_out or best).overall
    where = "on these images" if best.held_out is None else "on new images"
    of_found = _detail(share_interval(counts.found))
    figures = [
        KeyFigure(f"Targets found {where}", percent(counts.found.value), of_found),
        _false_alarms(result, words),
    ]
    if result.functional != "found":
        value = words.value((best.held_out or best).value)
        interval = "" if best.held_out is None else words.interval(best.held_out)
        figures.append(KeyFigure(capitalised(words.measure), value, _detail(interval)))
    if result.gain is not None and result.name == FUSION and not math.isnan(result.gain.value):
        gain, _, interval = words.amount(result.gain).removesuffix(")").partition(" (")
        detail = f"{VERDICTS[str(result.verdict)]}; {_detail(interval)}"
        is_worse = result.verdict == "worse"
        figures.append(KeyFigure("Gain from fusing the detectors", gain, detail, is_worse))
    return figures


def _false_alarms(result: Detections, words: MarkWording) -> KeyFigure:
    rate = (result.best.held_out or result.best).overall.false_alarm_rate
    has_interval = not math.isnan(rate.interval[0])
    detail = _detail(" to ".join(map(rate_text, rate.interval)) if has_interval else "")
    limit = words.goal.limit
    if limit is not None:
        detail = f"the limit is {limit:g}; {detail}"
    is_beyond = limit is not None and rate.value > limit
    return KeyFigure(f"False alarms {words.per}", rate_text(rate.value), detail, is_beyond)


def _detail(interval: str) -> str:
    return f"95% interval {interval}" if interval else _OPTIMISTIC
