import json
from html.parser import HTMLParser

import pytest
from hypothesis import given, settings
from markdown_it import MarkdownIt

from engine.errors import CouncilError
from engine.export import FORMATS, export, summary
from engine.plan import Attachment
from engine.providers.exchange import Failure, Source
from engine.snapshot import Claim, Evidence, Recalled, Verdict
from tests.answers import untidy_text
from tests.samples import ANSWER, DRAFTS, KEY_ID, QUESTION, new_run, sample_call, sample_run

VIEWER = MarkdownIt().enable("table")


def tags(page):
    found = []
    parser = HTMLParser()
    parser.handle_starttag = lambda tag, attributes: found.append((tag, dict(attributes)))
    parser.feed(page)
    return found


def run_saying(text):
    """A run with this text wherever a model or a member can put some."""
    sources = (Source(url="https://a.test/" + text, title=text), Source(url="javascript:run()"))
    call = sample_call(text=text, critique=text, model=text, host=text, sources=sources)
    claim = Claim(text=text, support=(Evidence(seat=text, quote=text),))
    return sample_run(
        text=text,
        answer=text,
        warning=text,
        notes=[text],
        detours=[text],
        calls=[call],
        recalled=(Recalled(run_id="1", title=text),),
        verdict=Verdict(drafts=2, dissent=text, claims=(claim,)),
    )


def assert_inert(text):
    run = run_saying(text)
    document, page = export(run, "md").decode(), export(run, "html").decode()
    assert "\x1b" not in document + page + export(run, "json").decode()
    assert "<h2>Calls</h2>" in VIEWER.render(document)
    for tag, attributes in tags(page) + tags(VIEWER.render(document)):
        assert tag not in ("script", "img", "iframe", "link")
        assert not any(name == "src" or name.startswith("on") for name in attributes)
        assert not attributes.get("href", "").startswith("javascript")


@settings(derandomize=True, deadline=None, max_examples=50)
@given(untidy_text)
def test_untidy_text_stays_text(text):
    assert_inert(text)


@pytest.mark.parametrize(
    "text",
    [
        '</title>"><script>run()</script><a onclick=run()>',
        "[a](javascript:run()) ![a](https://a.test/p.png)",
        "`a\nb` <img src=x> `c`",
        "```\nnever closed",
    ],
)
def test_markup_stays_text(text):
    assert_inert(text)


def test_the_summary_has_exactly_the_public_names():
    failed = sample_call(2, "deepseek", state="failed", text="", failure=Failure(kind="no_credit"))
    run = sample_run(calls=[sample_call(), failed], warning="Lone draft.", notes=["Trimmed."])
    result = json.loads(json.dumps(summary(run)))
    assert "credit" in result["drafts"][1]["error"].pop("message")
    assert result == {
        "run_id": run.id,
        "status": "answered",
        "answer": ANSWER,
        "notes": ["Lone draft.", "Trimmed."],
        "cost_usd": 0.002,
        "drafts": [
            {"seat": call.seat, "provider": "openrouter", "model": call.model, "text": call.text}
            | {"error": error}
            for call, error in zip(run.calls, (None, {"kind": "no_credit"}), strict=True)
        ],
    }


def test_an_unknown_cost_is_null():
    assert summary(sample_run(calls=[sample_call(cost=None)]))["cost_usd"] is None


@pytest.mark.parametrize("file_format", FORMATS)
def test_every_format_holds_the_whole_trail_and_no_key_or_file(file_format):
    run = sample_run()
    run.calls.append(
        sample_call(
            5, purpose="critique", round=1, critique="Too brief.", text="Anew.", host="Acme"
        )
    )
    files = (Attachment(name="plan.txt", text="private words"),)
    run.question = run.question.model_copy(update={"attachments": files})
    text = export(run, file_format).decode()
    for expected in (QUESTION, *DRAFTS.values(), "Too brief.", "Anew.", "Acme", "plan.txt"):
        assert expected in text
    assert "PostgreSQL can carry the queue." in text
    assert KEY_ID not in text
    assert "private words" not in text


@pytest.mark.parametrize("file_format", FORMATS)
def test_a_run_that_has_not_started_can_be_exported(file_format):
    assert QUESTION in export(new_run(), file_format).decode()


def test_json_keeps_text_exactly():
    answer = "会議\r\n\x1b\x9b\u202e"
    assert json.loads(export(sample_run(answer=answer), "json"))["answer"] == answer


def test_the_timeline_places_the_judge_after_the_drafts():
    bars = [
        found["style"] for tag, found in tags(export(sample_run(), "html").decode()) if tag == "i"
    ]
    assert bars[-2:] == ["margin-left: 50.0%; width: 12.5%", "width: 37.5%"]


def test_an_unknown_format_lists_the_known_ones():
    with pytest.raises(CouncilError, match="md, json, html"):
        export(sample_run(), "pdf")


@pytest.mark.parametrize("file_format", ["md", "html"])
def test_the_answer_is_there_once_and_without_its_verdict(file_format):
    run = sample_run()
    run.calls[-1].text += '[VERDICT-JSON]{"agreed": ["A"]}[/VERDICT-JSON]'
    text = export(run, file_format).decode()
    assert text.count("Move to Redis only") == 1 and "VERDICT-JSON" not in text
