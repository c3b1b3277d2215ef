from decimal import Decimal

import pytest

from engine import wording
from engine.plan import Estimate
from engine.seats import Options
from engine.snapshot import Verdict
from tests.samples import sample_call, sample_run


@pytest.mark.parametrize(
    ("dollars", "shown"),
    [
        ("0", "$0"),
        ("0.0000004", "$0.0000004"),
        ("0.00423", "$0.0042"),
        ("0.0999", "$0.10"),
        ("2", "$2.00"),
        ("1234.567", "$1,234.57"),
    ],
)
def test_money(dollars, shown):
    assert wording.money(Decimal(dollars)) == shown


def test_seconds():
    durations = (-1, 3.14, 9.96, 59.7, 125, 3725)
    assert list(map(wording.seconds, durations)) == [
        *("0.0 s", "3.1 s", "10 s", "1 min", "2 min 5 s", "1 h 2 min")
    ]


def test_the_receipt_names_every_mark_and_detour_once():
    run = sample_run(detours=["stand-in\njudge", "stand-in\njudge"])
    marks = {"is_default_council": True, "options": Options(creative=True)}
    run.plan = run.plan.model_copy(update=marks | {"payer_kind": "workspace"})
    assert wording.receipt(run) == (
        "8.0 s · $0.004 · the workspace's key · default council · creative · stand-in judge"
    )


def test_an_unknown_cost_never_reads_as_zero():
    run = sample_run(calls=[sample_call(cost=None)])
    assert wording.receipt(run) == "8.0 s · cost unknown · Ada's key"
    run.calls.append(sample_call(2))
    assert wording.cost_of(run) == "$0.001 + unknown"
    assert wording.cost_range(Estimate(complete=False)) == "unknown"


def test_cost_range():
    assert wording.cost_range(Estimate()) == "free"
    assert wording.cost_range(sample_run().plan.estimate) == "$0.002–$0.01"


def test_agreement_is_a_count_and_only_what_the_judge_said():
    assert wording.agreement(sample_run()).startswith(
        "2 of 3 thinkers agreed. Disagreement: gptoss"
    )
    assert wording.agreement(sample_run(verdict=None)) == ""
    assert wording.agreement(sample_run(verdict=Verdict(drafts=3))) == ""


def test_call_label():
    call = sample_call(purpose="critique", round=2, attempt=3, via="fallback")
    assert wording.call_label(call) == "gemini critique, round 2, attempt 3 (fallback)"


def test_clock():
    assert wording.clock(86_460) == "2 Jan 1970, 00:01 UTC"
