"""What a person can do in Discord's client, as the events that the bot then receives."""

import asyncio
import re
import secrets

from tests.standins.chat import PATIENCE, Member
from tests.standins.discord import components, world
from tests.standins.discord.routes import CLICK, COMMAND, SUBMIT, Interaction

INTEGER, BOOLEAN, ATTACHMENT = 4, 5, 11
GUEST = 1 << 4


class DiscordMember(Member):
    def __init__(self, chat, name):
        self.chat, self.name, self.id = chat, name, chat.new_id()
        self.user = world.user_payload(self.id, name)
        self.account = f"discord:user:{self.id}"
        self.direct = world.Channel(chat.new_id(), "dm", None, world.DM, recipient=self)
        self.accepts_dms = True

    @property
    def workspace_account(self):
        return f"discord:{self.guild.id}"

    def in_guild(self, guild):
        is_own = guild is self.guild
        is_admin = is_own and self.is_admin
        roles = [*self.groups, *[guild.admin_role] * is_admin] if is_own else []
        manages = world.MANAGE_SERVER if is_admin or guild.owner_id == self.id else 0
        payload = world.member_payload(self.user, roles, GUEST if self.is_guest else 0)
        return payload | {"permissions": str(world.INVITED_WITH | manages)}

    def _channel(self, channel, thread=None):
        chat = self.chat
        if thread and thread not in chat.channels:
            chat.add_thread(chat.channels[chat.by_id[thread].channel], "A thread", id_=thread)
        if channel == "dm":
            return self.direct
        found = chat.channels.get(thread or channel)
        return found or self.guild.channels[channel or "general"]

    async def _interact(self, kind, channel, data, source=None):
        chat, guild = self.chat, channel.guild
        token = secrets.token_hex(16)
        owners = {"0": guild.id if guild else "0"}
        event = {
            "id": chat.new_id(),
            "application_id": chat.bot["id"],
            "type": kind,
            "token": token,
            "version": 1,
            "data": data,
            "channel": channel.payload(),
            "channel_id": channel.id,
            "app_permissions": str(channel.permissions),
            "attachment_size_limit": 10 << 20,
            "context": 0 if guild else 1,
            "authorizing_integration_owners": (
                {"1": self.id} if guild and not guild.has_bot else owners
            ),
        }
        if guild:
            event |= {"guild_id": guild.id, "member": self.in_guild(guild)}
        else:
            event["user"] = self.user
        if source:
            event["message"] = source.raw
        interaction = chat.interactions[token] = Interaction(
            kind, self, channel, source, chat.now()
        )
        chat.deliver(guild, "INTERACTION_CREATE", event)
        try:
            async with asyncio.timeout(PATIENCE):
                await interaction.acknowledged.wait()
        except TimeoutError:
            raise AssertionError(f"never acknowledged: {chat.violations}") from None

    async def command(self, verb, text="", *, channel=None, thread=None, files=None, **options):
        council = next(command for command in self.chat.commands if command["name"] == "council")
        # A verb that is not registered is sent all the same, as a stale client would.
        known = next((o.get("options", []) for o in council["options"] if o["name"] == verb), [])
        types = {option["name"]: option["type"] for option in known}
        values = {n if n in types else n.replace("_", "-"): v for n, v in options.items()}
        if text and known:
            assert len(text) <= 6000, "Discord takes 6000 characters in an option"
            values[known[0]["name"]] = text
        slots = [name for name, kind in types.items() if kind == ATTACHMENT]
        attachments = self._attach(files)
        assert len(attachments) <= len(slots), f"/council {verb} takes {len(slots)} files"
        values |= dict(zip(slots, attachments, strict=False))
        convert = {INTEGER: int, BOOLEAN: lambda value: value in (True, "true")}
        given = [
            {"name": name, "type": types[name], "value": convert.get(types[name], str)(value)}
            for name, value in values.items()
        ]
        data = {"id": "1", "name": "council", "type": 1, "resolved": {"attachments": attachments}}
        data["options"] = [{"name": verb, "type": 1, "options": given}]
        await self._interact(COMMAND, self._channel(channel, thread), data)

    async def ask_about(self, message):
        """Use the bot's entry in a message's Apps menu."""
        name = next(command["name"] for command in self.chat.commands if command["type"] == 3)
        data = {"id": "2", "name": name, "type": 3, "target_id": message.id}
        data["resolved"] = {"messages": {message.id: message.raw}}
        await self._interact(COMMAND, self._channel(message.raw["channel_id"]), data)

    async def say(
        self, text, *, channel=None, thread=None, mention=False, files=None, reply_to=None
    ):
        chat = self.chat
        where = self._channel(reply_to.raw["channel_id"] if reply_to else channel, thread)
        where.archived = False
        seen = chat.add_message(where, self.user)
        seen.text = f"<@{chat.bot['id']}> {text}".strip() if mention else text
        seen.files = files or {}
        users = {id_: member.user for id_, member in chat.users.items()}
        users[chat.bot["id"]] = chat.bot
        seen.raw |= {
            "content": seen.text,
            "attachments": list(self._attach(files).values()),
            "mentions": [users[i] for i in re.findall(r"<@!?(\d+)>", seen.text) if i in users],
            "mention_roles": re.findall(r"<@&(\d+)>", seen.text),
        }
        if reply_to:
            seen.raw["mentions"].append(reply_to.raw["author"])
            reference = {"message_id": reply_to.id, "channel_id": where.id}
            seen.raw |= {"type": 19, "message_reference": reference}
            seen.raw["referenced_message"] = reply_to.raw
        chat.touch(seen)
        chat.announce(where, seen, self)
        return seen

    async def dm(self, text, *, files=None):
        return await self.say(text, channel="dm", files=files)

    async def delete(self, message):
        self.chat.remove_message(message)

    async def act(self, action, message, *, choice=None):
        data = {"custom_id": action, "component_type": components.BUTTON}
        if choice is not None:
            data |= {"component_type": components.SELECT, "values": [choice]}
        await self._interact(CLICK, self._channel(message.raw["channel_id"]), data, message)

    async def submit(self, answers=None, *, form=None, action=None):
        form = form or await self.sees_form()
        answers = answers or {}
        unknown = answers.keys() - form.fields.keys()
        assert not unknown, f"{unknown} is not among {list(form.fields)}"
        resolved = {"attachments": {}}
        filled = [
            {"type": components.LABEL, "component": self._fill(field, answers.get(label), resolved)}
            for label, field in form.fields.items()
        ]
        data = {"custom_id": action or form.raw["custom_id"], "resolved": resolved}
        data["components"] = filled
        self.form = None
        await self._interact(SUBMIT, form.origin.channel, data, form.origin.source)

    def _fill(self, field, answer, resolved):
        filled = {"type": field["type"], "custom_id": field["custom_id"]}
        if field["type"] == components.INPUT:
            value = field.get("value", "") if answer is None else answer
            assert len(value) <= field.get("max_length", 4000), "the text does not fit its field"
            return filled | {"value": value}
        if field["type"] == components.UPLOAD:
            attachments = self._attach(answer)
            resolved["attachments"] |= attachments
            return filled | {"values": list(attachments)}
        options = field.get("options", ())
        if answer is None:
            values = [option["value"] for option in options if option.get("default")]
            return filled | {"values": values + [d["id"] for d in field.get("default_values", ())]}
        chosen = [answer] if isinstance(answer, str) else answer
        by_label = {option["label"]: option["value"] for option in options}
        values = [by_label.get(c, c.removeprefix("discord:user:")) for c in chosen if c]
        return filled | {"values": values}

    def _attach(self, files):
        attached = [self.chat.attachment(*file) for file in (files or {}).items()]
        return {attachment["id"]: attachment for attachment in attached}
