import json

import pytest
from pydantic import SecretStr
from yarl import URL

from adapters.chat import ui
from adapters.slack import install, oauth
from adapters.slack.manifest import manifest, manifest_link
from adapters.slack.workspaces import Installation
from engine.errors import CouncilError
from tests.adapters.slack.harness import started
from tests.standins.slack.delivery import signed

JSON = {"Content-Type": "application/json"}


def test_the_link_carries_the_manifest_for_either_mode():
    assert json.loads(URL(manifest_link()).query["manifest_json"]) == manifest()
    assert "http" not in json.dumps(manifest())
    settings = manifest("https://bot.example/")["settings"]
    assert not settings["socket_mode_enabled"]
    assert settings["interactivity"]["request_url"] == "https://bot.example/slack/events"


async def test_tokens_are_checked(slack):
    bot, app, url = (slack.env[f"SLACK_{name}"] for name in ("BOT_TOKEN", "APP_TOKEN", "API_URL"))
    assert await install.check_bot_token(bot, url) == "home"
    await install.check_app_token(app, url)
    with pytest.raises(CouncilError, match=r"rejected SLACK_BOT_TOKEN.*xoxb"):
        await install.check_bot_token(app, url)
    with pytest.raises(CouncilError, match=r"rejected SLACK_APP_TOKEN.*connections:write"):
        await install.check_app_token(bot, url)
    with pytest.raises(CouncilError, match="characters"):
        await install.check_bot_token("xoxb-1\n2", url)
    slack.fail("auth.test", status=503)
    with pytest.raises(CouncilError, match="could not be reached"):
        await install.check_bot_token(bot, url)


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"bot_token": SecretStr("xoxb-wrong")}, "rejected SLACK_BOT_TOKEN"),
        ({"app_token": SecretStr("xapp-wrong")}, "rejected SLACK_APP_TOKEN"),
        ({"app_token": None}, "needs SLACK_APP_TOKEN"),
        ({"public_url": None}, "SLACK_PUBLIC_URL"),
    ],
)
async def test_a_start_with_bad_settings_names_the_fix(slack, records, changes, message):
    with pytest.raises(CouncilError, match=message):
        async with started(slack, records, **changes):
            pass


async def test_a_port_in_use_names_the_fix(slack, records):
    with pytest.raises(CouncilError, match="SLACK_HTTP_PORT"):
        async with started(slack, records, port=URL(slack.url).port):
            pass


async def test_over_http_everything_arrives(slack, records, ada, monkeypatch):
    slack.over_http = True
    for name, value in slack.env.items():  # Bolt changes its ways when it finds these
        monkeypatch.setenv(name, value)
    async with started(slack, records) as rig:
        await (await rig.asked()).show(ui.notice("Hello", ui.Button("Next", "next")))
        turn = await rig.turn(ada.click("Next"))
        await turn.open_form(ui.Form("Form", "save", [ui.TextField("name", "Name")]))
        await ada.submit({"Name": "é & +"})
        assert (await rig.front.next()).arguments[1:] == ("save", {"name": "é & +"})
        assert (await rig.turn(ada.say("hello", mention=True))).kind == "message"


async def test_over_http_only_signed_requests_count(slack, records, ada):
    slack.over_http = True
    challenge = json.dumps({"type": "url_verification", "challenge": "prove it"})
    event = {"type": "event_callback", "team_id": ada.team.id, "event_time": 2**32}
    uninstall = json.dumps({**event, "event": {"type": "app_uninstalled"}})

    async def post(body, headers):
        url = f"{slack.bot_url}/slack/events"
        async with slack.browser.post(url, data=body, headers=JSON | headers) as response:
            return response.status, await response.text()

    async with started(slack, records) as rig:
        assert "prove it" in (await post(challenge, signed(challenge)))[1]
        for headers in ({}, signed(uninstall, "wrong"), signed(uninstall, age=400)):
            assert (await post(uninstall, headers))[0] == 401
        assert (await post("{not json", {}))[0] == 400
        assert await rig.is_quiet()


async def test_an_installed_workspace_outlives_a_restart_until_it_leaves(slack, records, tmp_path):
    bo = slack.person("bo", workspace="away")
    async with started(slack, records) as rig:
        assert (await slack.install("away"))[0] == 200
        assert rig.front.installations[-1] == bo.workspace_account
    assert not any(bo.team.token.encode() in path.read_bytes() for path in tmp_path.iterdir())
    async with started(slack, records, bot_token=None) as rig:
        standing = await (await rig.asked(bo)).standing()
        assert (standing.membership, standing.at_operators_home) == ("member", False)
        await slack.uninstall("away")
        assert (await rig.front.next()).name == "uninstalled"
        assert await records.everyone(Installation) == []
        await bo.command("help")
        await bo.sees("not installed")


@pytest.mark.parametrize("flaw", ["no cookie", "made up", "expired", "cancelled", "bad code"])
async def test_a_flawed_installation_stores_nothing(rig, slack, records, monkeypatch, flaw):
    if flaw == "expired":
        monkeypatch.setattr(oauth, "STATE_SECONDS", -1)
    async with slack.browser.get(f"{slack.bot_url}/slack/install", allow_redirects=False) as begun:
        state = URL(begun.headers["Location"]).query["state"]
    slack.browser.cookie_jar.clear()
    state = "9999999999.aa.bb" if flaw == "made up" else state
    code = "wrong" if flaw == "bad code" else slack.new_code(slack.team("away"))
    query = {"state": state} | ({"error": "denied"} if flaw == "cancelled" else {"code": code})
    cookies = {} if flaw == "no cookie" else {oauth.COOKIE: state}
    url = f"{slack.bot_url}/slack/oauth_redirect"
    async with slack.browser.get(url, params=query, cookies=cookies) as response:
        assert response.status == 400
        assert "To start again" in await response.text()
    assert await records.everyone(Installation) == []
