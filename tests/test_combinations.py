import re

import pytest

from combinations import FUNCTIONALS, KINDS, OPTIONS, check_combination
from samples import ROOT, quiet

LISTED = (ROOT / "docs" / "choosing.md").read_text().partition("## What does not combine")[2]
REASONS = re.findall(r'\| "(.*?)" \|', LISTED)


@quiet
@pytest.mark.parametrize("kind", KINDS)
def test_each_combination_works_or_its_reason_is_in_the_manual(kind, tmp_path):
    """All the options at once, and each functional with two of them in rotation."""
    turn = list(KINDS).index(kind)
    cases = [("costs", OPTIONS)] + [
        (functional, {OPTIONS[(turn + place) % 5], OPTIONS[(turn // 5 + 2 * place) % 5]})
        for place, functional in enumerate(FUNCTIONALS)
    ]
    refusals = [check_combination(kind, *case, tmp_path) for case in cases]
    assert None in refusals
    assert [own for own in refusals if own and not any(reason in own for reason in REASONS)] == []
