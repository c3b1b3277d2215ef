import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from engine.council.verdict import AnswerFilter, read_verdict, split_reply
from tests.samples import sample_call
from tests.standins.provider import Say

JSON = '{"agreed": ["A"]}'
DRAFTS = {
    "A": sample_call(seat="gemini", text="Use a **queue**: it retries\nfor you."),
    "B": sample_call(seat="gptoss", text="Cron is enough."),
}


@pytest.mark.parametrize(
    ("reply", "answer"),
    [
        (f"Yes.\n\n[VERDICT-JSON]{JSON}[/VERDICT-JSON]", "Yes."),
        (f"Yes.\n```json\n[VERDICT-JSON]{JSON}[/VERDICT-JSON]\n```", "Yes."),
        (f"Yes.[VERDICT-JSON]\n```json\n{JSON}\n```\n[/VERDICT-JSON]", "Yes."),
        (f"```sh\nls\n```\n[VERDICT-JSON]{JSON}", "```sh\nls\n```"),
        (f"[VERDICT-JSON]{JSON}[/VERDICT-JSON]\nYes.", "Yes."),
    ],
)
@settings(derandomize=True, deadline=None, max_examples=20)
@given(size=st.integers(1, 30))
def test_the_verdict_never_shows_however_it_is_wrapped_or_split(reply, answer, size):
    stream = AnswerFilter()
    shown = "".join(stream.feed(reply[at : at + size]) for at in range(0, len(reply), size))
    whole, trailer = split_reply(reply)

    assert whole == answer and answer.startswith(shown)
    assert read_verdict(trailer, DRAFTS).agreed == ("gemini",)


@pytest.mark.parametrize("reply", ["Just an answer.", "The tag [VERDICT-JSON] ends it.", "a < b"])
def test_an_answer_without_a_verdict_is_kept_whole(reply):
    assert split_reply(reply) == (reply, None)


def test_an_answer_in_the_verdicts_place_is_the_answer():
    assert split_reply("[VERDICT-JSON]\nParis.[/VERDICT-JSON]") == ("Paris.", None)


@pytest.mark.parametrize("trailer", [None, "", "{", "[1]", '{"agreed": 3}', "{agreed: [labels]}"])
def test_a_malformed_verdict_is_no_verdict(trailer):
    assert read_verdict(trailer, DRAFTS) is None


def test_only_quotes_found_in_the_draft_are_kept():
    verdict = read_verdict(
        """{"agreed": ["Draft A", "a", "Z", 4], "dissent": "Draft B prefers cron.", "claims": [
        {"claim": "Queues retry", "support": {"A": "a queue: it retries for you"},
         "dispute": {"B": "queues are a fad", "Q": "x"}}, 7]}""",
        DRAFTS,
    )

    (claim,) = verdict.claims
    assert (verdict.agreed, verdict.dissent) == (("gemini",), "gptoss prefers cron.")
    assert [(e.seat, e.quote) for e in (*claim.support, *claim.dispute)] == [
        ("gemini", "a **queue**: it retries for you"),
        ("gptoss", ""),
    ]


@pytest.mark.parametrize(
    "reply",
    [
        '<council-draft label="A">\nParis.\n</council-draft>',
        "<council-answer>\nParis.</council-answer>",
        "Paris.\n</council-draft>",
    ],
)
async def test_tags_that_a_model_copied_from_its_prompt_never_show(engine, provider, reply):
    await engine.seat("ada", "bob")
    provider.script("*", Say(reply))

    run = await engine.ask()

    assert [run.answer, *(draft.text.strip() for draft in run.drafts)] == ["Paris."] * 3
    assert (run.status, run.answer_attempt) == ("answered", 0)
