from pydantic import SecretStr

from adapters.slack.doctor import diagnose
from tests.adapters.slack.harness import config_for


async def faults(slack, channel=None, **changes):
    findings = await diagnose(config_for(slack, **changes), channel)
    return {finding.subject: finding.detail for finding in findings if not finding.ok}


async def test_a_sound_app_leaves_only_its_sample(slack):
    slack.person("bo", admin=True)
    assert await faults(slack, await slack.channel("general")) == {}
    question, answer = slack.public()
    assert answer.streamed and answer.thread == question.id and "| one | yes |" in answer.text


async def test_each_fault_comes_with_its_fix(slack):
    slack.scopes.remove("files:read")
    closed = await slack.channel("closed", bot_may_post=False)
    found = await faults(slack, closed, app_token=SecretStr("xapp-wrong"))
    assert "files:read (for reading attachments)" in found["Slack scopes"]
    assert "connections:write" in found["Slack app token"]
    assert "/invite" in found["Slack: test channel"]
    assert "channel's id" in (await faults(slack, "#general"))["Slack test channel"]
    assert "xoxb" in (await faults(slack, bot_token=SecretStr("xoxb-wrong")))["Slack bot token"]


async def test_it_notices_a_slack_that_behaves_otherwise(slack):
    slack.person("bo", admin=True)
    slack.streams_work = False
    listing = slack.methods.listing
    mention = [{"type": "rich_text", "elements": [{"type": "user", "user_id": "U1"}]}]
    odd = {"metadata": {}, "attachments": [{"title": "Wikipedia"}], "blocks": mention}
    slack.methods.listing = lambda *given: {
        "messages": [message | odd for message in listing(*given)["messages"]]
    }
    assert list(await faults(slack, await slack.channel("general"))) == [
        "Slack: native streaming",
        "Slack: returns message metadata",
        "Slack: leaves mentions inert",
        "Slack: does not unfurl after an edit",
    ]
