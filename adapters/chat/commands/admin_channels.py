"""What the shared keys fund in each channel."""

from adapters.chat.commands.admin import BACK, number_in, team_of
from adapters.chat.context import Context
from adapters.chat.editing import Shown, edited, stamp_of
from adapters.chat.handlers import Handlers
from adapters.chat.markdown import literal
from adapters.chat.names import names_of
from adapters.chat.ui import (
    Block,
    Button,
    Buttons,
    Choice,
    ChoiceField,
    Form,
    PickField,
    Screen,
    Small,
    Text,
    action,
)
from engine.errors import CouncilError
from engine.funding.payer import channel_rules
from engine.funding.rules import ELSEWHERE, PAID_OPTIONS, ChannelRules
from engine.teams.councils import MAIN, council_named
from engine.teams.facts import channel_in_words, channel_name
from engine.teams.overview import Overview
from engine.teams.policy import Changes, Policy

handlers = Handlers()

PAGE = 7


@handlers.action("admin_channels")
async def show_channels(context: Context, start: str = "0") -> None:
    profile, first = (await team_of(context)).profile, int(number_in(start))
    channels = [channel for channel in profile.channels if channel != ELSEWHERE]
    shown = channels[first : first + PAGE]
    names = await names_of(context, channels=shown)
    names[ELSEWHERE] = "Other channels and DMs" if channels else "All channels and DMs"
    rows = [
        Text(
            f"**{literal(names[channel])}**\n"
            + literal(channel_in_words(channel_rules(profile, channel))),
            Button("Edit", action("admin_channel_form", channel)),
        )
        for channel in (*shown, ELSEWHERE)
    ]
    buttons = [Button("Add a channel", action("admin_new_channel_form"), "primary")]
    if first:
        buttons.append(Button("Previous", action("admin_channels", max(first - PAGE, 0))))
    if first + PAGE < len(channels):
        buttons.append(Button("Next", action("admin_channels", first + PAGE)))
    blocks: list[Block] = [
        *rows,
        Small("This is what the shared keys fund. Threads and forum posts follow their channel."),
        Buttons([*buttons, BACK]),
    ]
    await context.show(Screen(blocks, title="Channels"))


@handlers.action("admin_new_channel_form")
async def open_new_channel(context: Context) -> None:
    team = await team_of(context)
    shown = _shown(team, channel_rules(team.profile, ELSEWHERE))
    channel = PickField("channel", "Channel", required=True, of="channel", many=False)
    submit = action("admin_new_channel", stamp_of(shown))
    await context.open(Form("Add a channel", submit, [channel, *_fields(team, shown)]))


@handlers.action("admin_new_channel")
async def save_new_channel(context: Context, stamp: str) -> None:
    team, channel = await team_of(context), context.text("channel")
    if not channel:
        raise CouncilError("Choose a channel.")
    if channel in team.profile.channels:
        edit = Button("Edit its rules", action("admin_channel_form", channel))
        return await context.say("That channel has rules already, so nothing was saved.", edit)
    await save_channel(context, channel, stamp)


@handlers.action("admin_channel_form")
async def open_channel(context: Context, channel: str) -> None:
    team = await team_of(context)
    shown = _shown(team, channel_rules(team.profile, channel))
    fields = _fields(team, shown)
    if channel in team.profile.channels:
        remove = [Choice("yes", "Remove these rules")]
        fields.append(ChoiceField("remove", "Start over", choices=remove, many=True))
    name = channel_name(channel, await names_of(context, channels=[channel]))
    submit = action("admin_channel", channel, stamp_of(shown))
    await context.open(Form("Channel rules", submit, fields, f"For {literal(name)}."))


@handlers.action("admin_channel")
async def save_channel(context: Context, channel: str, stamp: str) -> None:
    team = await team_of(context)

    def edit(rules: ChannelRules) -> Changes:
        changes = edited(context, stamp, _shown(team, rules))
        if "default_council" in changes:
            changes["default_council"] = council_named(changes["default_council"])
        if "councils" in changes:
            changes["councils"] = tuple(map(council_named, changes["councils"]))
        if "paid_options" in changes:
            chosen = tuple(name for name in PAID_OPTIONS if name in changes["paid_options"])
            changes["paid_options"] = None if len(chosen) == len(PAID_OPTIONS) else chosen
        return changes

    names = await names_of(context, channels=[channel])
    policy = Policy(context.council, team.profile.account, context.person, names)
    if context.items("remove"):
        await policy.reset_channel(channel)
    else:
        await policy.change_channel(channel, edit)
    await show_channels(context)


def _shown(team: Overview, rules: ChannelRules) -> Shown:
    funded = [name for name in team.councils if rules.councils is None or name in rules.councils]
    default = rules.default_council if rules.default_council in team.councils else ""
    return {
        "default_council": default or MAIN,
        "councils": [name or MAIN for name in funded],
        "paid_options": list(PAID_OPTIONS if rules.paid_options is None else rules.paid_options),
    }


def _fields(team: Overview, shown: Shown) -> list[ChoiceField]:
    councils = [Choice(name or MAIN, name or MAIN) for name in team.councils]
    options = [Choice(name, words[0].upper() + words[1:]) for name, words in PAID_OPTIONS.items()]
    return [
        ChoiceField(
            "default_council",
            "Default council",
            required=True,
            choices=councils,
            selected=[str(shown["default_council"])],
        ),
        ChoiceField(
            "councils",
            "Funded councils",
            hint="With none, only members' own keys work here.",
            choices=councils,
            selected=shown["councils"],
            many=True,
        ),
        ChoiceField(
            "paid_options",
            "Funded options",
            choices=options,
            selected=shown["paid_options"],
            many=True,
        ),
    ]
