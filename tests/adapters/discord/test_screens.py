from hypothesis import given, settings
from hypothesis import strategies as st

from adapters.chat import ui
from adapters.discord.forms import modal
from adapters.discord.screens import private_pages
from tests.standins.discord.components import message_faults, modal_faults

COLOURS = [ui.Choice("r", "Red", "Warm"), ui.Choice("g", "Green"), ui.Choice("b", "Blue")]


def showing(*blocks, title=""):
    return lambda turn: turn.show(ui.Screen(blocks, title))


async def test_every_block_is_shown_and_its_controls_work(ada, front):
    blocks = [
        ui.Text("Hello @everyone", ui.Button("Edit", "edit|1")),
        ui.Small("one\ntwo"),
        ui.Divider(),
        ui.Prepared("As it is"),
        ui.Select("Colour", "colour", COLOURS, "g"),
        ui.Buttons([ui.Button("Same", "edit|1", "danger"), ui.Link("Docs", "https://example.com")]),
        ui.File("usage chart.png", b"picture"),
        ui.File("usage.csv", b"a,b"),
    ]
    await front.during(ada.command("keys"), showing(*blocks, title="My *keys*"))
    [seen] = ada.visible()
    assert seen.text.replace("\u200b", "␣").split("\n") == [
        r"### My \*keys\*",
        "Hello @␣everyone",
        "-# one",
        "-# two",
        "As it is",
    ]
    assert seen.files == {"usage_chart.png": b"picture", "usage.csv": b"a,b"}
    assert seen.links == {"Docs": "https://example.com"}
    await front.during(ada.click("Same"))
    await front.during(ada.click("Blue"), showing(ui.Text("Done")))
    assert front.calls[1:] == [("action", "edit|1", {}), ("action", "colour", {"choice": "b"})]
    assert (seen.text, seen.files, seen.buttons) == ("Done", {}, {})


async def test_a_large_screen_arrives_whole_and_privately(ada, front):
    lines = [f"Line {number} of a long draft." for number in range(600)]
    rows = [ui.Text(f"Seat {n}", ui.Button(f"Edit {n}", f"edit|{n}")) for n in range(20)]
    await front.during(ada.command("keys"), showing(ui.Text("\n".join(lines)), *rows))
    shown = ada.visible()
    assert "\n".join(m.text for m in shown).split("\n") == lines + [row.markdown for row in rows]
    assert sum(len(m.buttons) for m in shown) == 20
    assert {m.only_for for m in shown} == {"ada"}


async def test_a_refused_screen_is_not_silence(guilds, ada, front):
    guilds.automod = "casino"
    await front.during(ada.command("keys"), showing(ui.Text("A draft about a casino")))
    await ada.sees("Discord refused to show this", private=True)


async def test_every_field_submits_its_value(guilds, ada, front):
    general, cooks = await guilds.channel("general"), guilds.group("cooks")
    first = [
        ui.TextField("name", "Name", value="Ada", hint="h" * 200, placeholder="p" * 200),
        ui.ChoiceField("one", "One", choices=COLOURS),
        ui.ChoiceField("many", "Many", choices=COLOURS, selected=["r", "b"], many=True),
        ui.FileField("files", "Files"),
    ]
    second = [
        ui.PickField("channels", "Channels", of="channel", selected=[general]),
        ui.PickField("groups", "Groups", of="group", required=True),
        ui.PickField("who", "Who", of="member", selected=[ada.account], many=False),
        ui.ChoiceField("one", "One", choices=COLOURS, required=True),
    ]
    for fields, answers in [
        (first, {"Files": {"a.txt": b"a", "b.txt": b"b"}}),
        (second, {"Groups": [cooks], "One": "Green"}),
    ]:
        form = ui.Form("Settings", "save|1", fields, intro="Read **this**")
        await front.during(ada.command("keys"), lambda turn, form=form: turn.open_form(form))
        await front.during(ada.submit(answers))
    assert [values for kind, _, values in front.calls if kind == "action"] == [
        {"name": "Ada", "one": "", "many": ["r", "b"]},
        {"channels": [general], "groups": [cooks], "who": [ada.account], "one": "g"},
    ]
    assert [await upload.read() for upload in front.turns[1].uploads] == [b"a", b"b"]


words = st.builds(
    lambda text, times: text * times,
    st.sampled_from(["", " ", "\n", "a", "😀", "a\n", "@here ", "`", "| a |\n"]),
    st.sampled_from([1, 60, 1500, 3300]),
)
buttons = st.builds(ui.Button, words, st.sampled_from(["a", "b|1", "c" * 100]))
choices = st.lists(st.builds(ui.Choice, st.sampled_from("xyz"), words, words), max_size=4)
blocks = st.one_of(
    st.builds(ui.Text, words, st.none() | buttons),
    st.builds(ui.Small, words),
    st.builds(ui.Buttons, st.lists(buttons, max_size=12)),
    st.builds(ui.Select, words, st.just("pick"), choices),
    st.just(ui.Divider()),
)


@settings(derandomize=True, deadline=None, max_examples=25)
@given(st.lists(blocks, max_size=5))
def test_discord_takes_any_screen(blocks):
    for page in private_pages(ui.Screen(blocks)):
        body = page.body()
        assert list(message_faults(body, body["flags"], page.files)) == []


@settings(derandomize=True, deadline=None, max_examples=30)
@given(words, choices)
def test_discord_takes_any_form(text, choices):
    fields = [
        ui.TextField("a", text, hint=text, value=text, placeholder=text),
        ui.ChoiceField("b", text, choices=choices, selected="xy"),
    ]
    assert list(modal_faults(modal(ui.Form(text, "save", fields, intro=text)))) == []
