import pytest

from engine.catalog.effort import choose_effort, output_cap, will_reason
from engine.catalog.estimates import typical_cost
from engine.catalog.models import ModelInfo, Price


def model(efforts="none low medium high xhigh max", **facts):
    facts = {"reasons": True, "reasons_by_default": True} | facts
    return ModelInfo(provider="openrouter", id="m", efforts=tuple(efforts.split()), **facts)


@pytest.mark.parametrize(
    ("dial", "thinker", "judge"),
    [("standard", None, None), ("advanced", None, "high"), ("maximum", "xhigh", "xhigh")],
)
def test_auto_follows_the_dial(dial, thinker, judge):
    chosen = [choose_effort(model(), "auto", dial, role) for role in ("thinker", "judge", "staff")]
    assert chosen == [thinker, judge, "none"]


@pytest.mark.parametrize(
    ("efforts", "wanted", "sent"),
    [
        ("low high max", "auto", "high"),
        ("low high max", "max", "max"),
        ("low high max", "medium", "high"),
        ("high xhigh", "none", "high"),
        ("none high", "low", "high"),
        ("none high", "none", "none"),
        ("", "high", None),
    ],
)
def test_only_a_supported_effort_is_sent(efforts, wanted, sent):
    assert choose_effort(model(efforts), wanted, "maximum", "judge") == sent


def test_an_unknown_model_gets_only_what_was_asked_for():
    unknown = ModelInfo(provider="custom", id="m")

    assert choose_effort(unknown, "auto", "maximum", "judge") is None
    assert choose_effort(unknown, "high", "standard", "thinker") == "high"
    assert output_cap(unknown, None, 4096) == 4096


def test_reasoning_gets_room_on_top_of_the_answer_and_is_counted():
    info = model(price=Price(input=1, output=4))
    caps = [output_cap(info, effort, 4096) for effort in info.efforts]
    costs = [typical_cost(info, effort, 1000)[1] for effort in info.efforts]

    assert caps[0] == 4096
    assert caps == sorted(set(caps))
    assert costs == sorted(set(costs))
    assert output_cap(info, "high", 4096) * 0.2 >= 4096
    assert (will_reason(info, None), will_reason(info, "none")) == (True, False)
    assert typical_cost(model(), None, 1000) is None


def test_the_cap_keeps_within_known_limits():
    assert output_cap(model(max_output=6000), "high", 4096) == 6000
    assert output_cap(model(context=4096), None, 4096) < 2048


@pytest.mark.parametrize(("free_tier", "prompt"), [(True, 5000), (False, 3000)])
async def test_a_groq_call_fits_the_free_quota(catalog, loaded, free_tier, prompt):
    info = catalog.info(await loaded("groq", free_tier=free_tier), "openai/gpt-oss-120b")

    assert prompt + output_cap(info, None, 4096) <= 8000
    assert choose_effort(info, "auto", "maximum", "judge") == ("medium" if free_tier else "high")
