import pytest

from adapters.chat import ui

HOSTILE = "<!channel> <@U123> @here https://example.com"
CHOICES = [ui.Choice("a", "Apple", "red " * 40), ui.Choice("b", "Pear " * 30)]
EVERYTHING = ui.Screen(
    [
        ui.Text(f"**Bold** {HOSTILE}"),
        ui.Text(f"Row {HOSTILE}", ui.Button("Edit", "edit|1")),
        ui.Text("", ui.Button("Edit", "edit|2", "danger")),
        ui.Small(HOSTILE),
        ui.Text(""),
        ui.Divider(),
        ui.Select("Fruit", "pick|1", CHOICES, selected="a"),
        ui.Buttons([ui.Button(f"b{n}", "same") for n in range(30)]),
        ui.Buttons([ui.Link("Docs", "https://example.com")]),
        ui.Buttons([]),
    ],
    title="Title " * 40,
)


def button(text):
    return ui.notice(text, ui.Button("Next", "next"))


@pytest.mark.parametrize("surface", ["ephemeral", "dm", "home"])
async def test_every_block_shows_and_its_controls_come_back(rig, ada, surface):
    acts = {"ephemeral": lambda: ada.command("x"), "dm": lambda: ada.dm("x"), "home": ada.open_home}
    await (await rig.turn(acts[surface]())).show(EVERYTHING)
    seen = await ada.sees("Bold", private=True)
    assert (len(seen.buttons), seen.links) == (32, {"Docs": "https://example.com"})
    await ada.click("Edit#2")
    assert (await rig.front.next()).arguments[1:] == ("edit|2", {})
    await ada.click("Apple")
    call = await rig.front.next()
    assert call.arguments[1:] == ("pick|1", {"choice": "a"})

    await call.turn.show(button("Second"))
    await call.turn.open_form(ui.Form("Form", "save", [ui.TextField("name", "Name")]))
    assert seen.text == "Second"
    await (await rig.turn(ada.submit())).show(ui.notice("Saved"))
    assert [message.text for message in ada.visible()] == ["Saved"]


async def test_a_click_on_a_public_message_is_answered_privately_in_its_thread(rig, ada):
    opened = await (await rig.asked()).open_reply(ui.notice("Question"), title="", key="q")
    await rig.outlet.post(opened.place, button("Answer"), key="a")
    await (await rig.turn(ada.click("Next"))).show(button("Draft"))
    draft = await ada.sees("Draft", private=True)
    assert draft.thread == opened.message_id
    assert [message.text for message in rig.slack.public()] == ["Question", "Answer"]
    assert (await rig.turn(ada.click("Next", draft))).place == opened.place


async def test_an_answer_in_a_dm_is_never_replaced(rig, ada):
    opened = await (await rig.turn(ada.dm("why?"))).open_reply(button(""), title="", key="q")
    await rig.outlet.post(opened.place, button("Answer"), key="a")
    await (await rig.turn(ada.click("Next"))).show(ui.notice("Draft"))
    assert [message.text for message in ada.visible()] == ["Answer", "Draft"]


async def test_a_long_screen_arrives_whole_even_where_the_bot_is_not(rig, ada):
    closed = await rig.slack.channel("closed", bot_may_post=False)
    lines = [f"line {n} " + "word " * 200 for n in range(60)]
    await (await rig.asked(channel=closed)).show(button("\n\n".join(lines)))
    pages = ada.visible()
    assert len(pages) > 5 and all(page.only_for == "ada" for page in pages)
    assert " ".join(page.text for page in pages).split() == " ".join(lines).split()
    assert [bool(page.buttons) for page in pages] == [False] * (len(pages) - 1) + [True]


async def test_long_code_in_the_home_tab_keeps_its_fences(rig, ada):
    code = "\n".join(f"print({n} < 2)" for n in range(600))
    await (await rig.turn(ada.open_home())).show(ui.notice(f"```\n{code}\n```"))
    sections = [block["text"]["text"] for block in ada.home.raw["blocks"]]
    assert len(sections) > 2 and all(text.count("```") == 2 for text in sections)
    assert ada.home.text.count("print(") == 600


async def test_a_screen_survives_an_expired_response_url_and_refused_markdown(rig, ada):
    turn = await rig.asked()
    rig.slack.advance(1801)
    rig.slack.refuses_markdown = True
    await turn.show(button("Still here"))
    assert (await ada.sees("Still here", button="Next")).only_for == "ada"


async def test_a_file_goes_to_the_dm_and_never_to_the_channel(rig, ada):
    turn = await rig.asked()
    await turn.show(ui.Screen([ui.Text("Export"), ui.File("run.md", b"# Run")]))
    await ada.sees("is in your direct messages")
    [shared] = [message for message in rig.slack.messages if message.files]
    assert (shared.channel, shared.files) == (ada.direct.id, {"run.md": b"# Run"})
    rig.slack.scopes.remove("files:write")
    await turn.show(ui.Screen([ui.File("run.md", b"# Run")]))
    await ada.sees("files:write")


async def test_every_field_comes_back_as_its_kind_of_value(rig, ada, slack):
    bo, general = slack.person("bo"), await slack.channel("general")
    groups = [slack.group(f"group {n}") for n in range(120)]
    fields = [
        ui.TextField("text", "Text", value="kept", long=True, hint=HOSTILE, placeholder="Type"),
        ui.TextField("blank", "Blank"),
        ui.ChoiceField("one", "One", choices=CHOICES, selected=["b"]),
        ui.ChoiceField("none", "None", choices=CHOICES),
        ui.ChoiceField("many", "Many", choices=CHOICES, many=True),
        ui.PickField("members", "Members", of="member", selected=[ada.account]),
        ui.PickField("member", "Member", of="member", many=False),
        ui.PickField("channels", "Channels", of="channel"),
        ui.PickField("groups", "Groups", of="group", selected=["SGONE"]),
        ui.FileField("files", "Files"),
    ]
    turn = await rig.asked()
    assert await turn.open_form(ui.Form("A title that is far too long", "save|1", fields, HOSTILE))
    answers = {"Many": ["Apple"], "Member": bo.account, "Channels": [general]}
    await ada.submit({**answers, "Groups": ["SGONE", groups[110]], "Files": {"a.txt": b"hi"}})
    submit, action, values = (await rig.front.next()).arguments
    assert (action, submit.kind, submit.place) == ("save|1", "submit", turn.place)
    assert values == {
        **{"text": "kept", "blank": "", "one": "b", "none": "", "many": ["a"]},
        **{"members": [ada.account], "member": [bo.account], "channels": [general]},
        "groups": ["SGONE", groups[110]],
    }
    assert await submit.uploads[0].read() == b"hi"
    picked = [("member", bo.account), ("channel", general), ("group", groups[1]), ("channel", "C0")]
    assert [await submit.name_of(*one) for one in picked] == ["bo", "general", "group 1", "C0"]


async def test_a_workspace_without_groups_can_still_use_the_form(rig, ada):
    form = ui.Form("Access", "save", [ui.PickField("groups", "Groups", of="group")])
    assert await (await rig.asked()).open_form(form)
    await ada.submit()
    assert (await rig.front.next()).arguments[2] == {"groups": []}


async def test_a_form_opens_only_once_and_only_in_time(rig, ada, slack):
    form = ui.Form("Form", "save", [ui.TextField("name", "Name")])
    turn = await rig.asked()
    assert [await turn.open_form(form), await turn.open_form(form)] == [True, False]
    assert not await (await rig.turn(ada.dm("keys"))).open_form(form)
    turn = await rig.asked()
    slack.advance(4)
    assert not await turn.open_form(form)
    assert "expired_trigger_id" in slack.violations.pop()
