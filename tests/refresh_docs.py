"""Rewrite the output that the manual shows, where it has drifted from the real output.

    python tests/refresh_docs.py [PAGE ...]

Each shown excerpt is replaced by the real lines that are most like it, and the changes are printed.
Read them, since the prose around an example may quote its figures.
"""

import difflib
import os
import re
import sys
from itertools import groupby
from pathlib import Path

from manual import CUT, GAP, PAGES, drifts_of, shows


def refreshed_page(text: str) -> str:
    lines = text.split("\n")
    # From the end, so that the places of the earlier ones stay true.
    for drift in reversed(drifts_of(text)):
        lines[drift.line : drift.line + len(drift.shown)] = refreshed(drift.shown, drift.real)
    return "\n".join(lines)


def refreshed(shown: list[str], real: list[str]) -> list[str]:
    """Return the real lines that correspond to the shown ones, with a gap for the rest."""
    if GAP not in shown:
        return _cut_like(shown, real)
    excerpts = [list(run) for is_gap, run in groupby(shown, GAP.__eq__) if not is_gap]
    lines = []
    done = 0
    for excerpt in excerpts:
        if done == len(real):
            break
        start, stop = _likest_span(excerpt, real, done)
        if start > done:
            lines.append(GAP)
        lines += _cut_like(excerpt, real[start:stop])
        done = stop
    return [*lines, GAP] if done < len(real) else lines


def _likest_span(excerpt: list[str], real: list[str], earliest: int) -> tuple[int, int]:
    """Return the start and stop of the real lines that are most like an excerpt."""
    lengths = range(max(1, len(excerpt) // 2), 2 * len(excerpt) + 2)
    spans = [
        (start, min(start + length, len(real)))
        for start in range(earliest, len(real))
        for length in lengths
    ]

    def merit(span: tuple[int, int]) -> tuple[bool, float, int]:
        lines = real[slice(*span)]
        likeness = _likeness(excerpt, _cut_like(excerpt, lines))
        return shows(excerpt, lines), likeness, -abs(len(lines) - len(excerpt))

    return max(spans, key=merit)


def _cut_like(shown: list[str], real: list[str]) -> list[str]:
    """Return the real lines, cut short where the shown ones were, after as many words."""
    lines = list(real)
    for line in shown:
        whole = [index for index, other in enumerate(lines) if not other.endswith(CUT)]
        if line.endswith(CUT) and whole:
            count = len(line.removesuffix(CUT).split())
            cuts = {index: _first_words(lines[index], count) for index in whole}
            likest = max(whole, key=lambda index: _likeness([line], [cuts[index]]))
            lines[likest] = cuts[likest]
    return lines


def _first_words(line: str, count: int) -> str:
    words = re.findall(r"\s*\S+", line)
    return line if len(words) <= count else f"{''.join(words[:count])} {CUT}"


def _likeness(some: list[str], others: list[str]) -> float:
    return difflib.SequenceMatcher(None, _words(some), _words(others), autojunk=False).ratio()


def _words(lines: list[str]) -> list[str]:
    """Return the words and line ends. Figures and rules are masked, since they change most."""
    return re.findall(r"\S+|\n", re.sub(r"[\d.─]+", "#", "\n".join(lines) + "\n"))


def main(pages: list[Path]) -> None:
    os.environ["MPLBACKEND"] = "agg"
    os.environ["ROCFOLD_PROGRESS"] = "0"
    for page in pages:
        old = page.read_text(encoding="utf-8")
        new = refreshed_page(old)
        if new != old:
            page.write_text(new, encoding="utf-8")
            changes = difflib.unified_diff(
                old.splitlines(), new.splitlines(), str(page), str(page), n=1, lineterm=""
            )
            print(*changes, sep="\n")


if __name__ == "__main__":
    main([Path(name) for name in sys.argv[1:]] or PAGES)
