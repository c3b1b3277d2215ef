"""What a person does in Slack, as the payloads that the app receives."""

import html
import mimetypes
import re

from tests.standins.chat import Member, Seen
from tests.standins.slack import rules
from tests.standins.slack.world import Channel, wire


def as_typed(text):
    return re.sub(r"https?://[^\s\"]+", r"<\g<0>>", html.escape(text, quote=False))


def as_option(name, value):
    value = str(value).lower() if isinstance(value, bool) else str(value)
    return f'--{name} "{value}"' if " " in value else f"--{name} {value}"


class SlackMember(Member):
    def __init__(self, chat, name, team):
        self.chat, self.name, self.team = chat, name, team
        self.id = chat.new_id("U")
        self.origin = team.id  # another team's id makes them a Slack Connect outsider
        self.account = f"slack:{team.id}:{self.id}"
        self.workspace_account = f"slack:{team.id}"
        self.admin, self.guest, self.groups = False, False, set()
        self.home = None
        self.direct = Channel(chat.new_id("D"), "directmessage", team, owner=self)
        chat.channels[self.direct.id] = self.direct

    def profile(self):
        return {
            "id": self.id,
            "team_id": self.origin,
            "name": self.name,
            "profile": {"display_name": self.name, "real_name": self.name},
            "is_admin": self.admin,
            "is_restricted": self.guest,
        }

    async def find_channel(self, channel):
        if channel == "dm":
            return self.direct
        if channel not in self.chat.channels:
            channel = await self.chat.channel(channel or "general", workspace=self.team.name)
        return self.chat.channels[channel]

    async def command(self, verb, text="", *, channel=None, files=None, **options):
        words = [as_option(name, value) for name, value in options.items()]
        if files:  # a slash command takes none, so people attach them to a mention
            await self.say(" ".join([*words, text]), channel=channel, mention=True, files=files)
            return
        channel = await self.find_channel(channel)
        await self.chat.ready_for(self.team)
        payload = {
            "command": "/council",
            "text": as_typed(" ".join(filter(None, [verb, *words, text]))),
            "team_id": self.team.id,
            "channel_id": channel.id,
            "channel_name": channel.name,
            "user_id": self.id,
            "user_name": self.name,
            "trigger_id": self.chat.new_trigger(self),
            "response_url": self.chat.new_response_url(self, channel),
        }
        await self.chat.deliver(("slash_commands", payload))

    async def say(self, text, *, channel=None, thread=None, mention=False, files=None):
        if thread:
            channel = next(m.channel for m in self.chat.messages if m.id == thread)
        channel = await self.find_channel(channel)
        await self.chat.ready_for(self.team)
        message = Seen(self.chat.new_ts(), channel.id, thread, from_bot=False, text=text)
        message.only_for = self.name if channel.owner else None
        message.files = dict(files or {})
        typed = f"<@{self.team.bot_user}> " * mention + as_typed(text)
        message.raw = {"user": self.id, "team": self.origin, "text": typed}
        if files:
            message.raw.update(subtype="file_share", files=self.attach(files))
        channel.messages[message.id] = message
        self.chat.messages.append(message)
        self.chat.touch(message)
        event = {**wire(message), "channel": channel.id}
        events = [{**event, "channel_type": channel.type}]
        if mention and not channel.owner:
            event.pop("subtype", None)
            events.append({**event, "type": "app_mention"})
        if channel.has_bot:
            await self.chat.send_events(self.team, *events)
        return message

    async def dm(self, text, *, files=None):
        return await self.say(text, channel="dm", files=files)

    async def delete(self, message):
        channel = self.chat.channels[message.channel]
        event = {**self.chat.remove(message), "channel": channel.id, "channel_type": channel.type}
        await self.chat.send_events(self.team, event)

    async def open_home(self, tab="home"):
        event = {"type": "app_home_opened", "user": self.id, "channel": self.direct.id, "tab": tab}
        await self.chat.send_events(self.team, event)

    async def press_native_stop(self, thread, *, with_event=True):
        """Slack's own Stop control, which agent apps get."""
        replies = [m for m in self.chat.messages if m.thread == thread]
        streams = [m for m in replies if self.chat.is_streaming(m)]
        for message in streams:
            message.raw["stream"]["state"] = "stopped"
        event = {
            "type": "agent_session_stopped",
            "channel": next(m.channel for m in self.chat.messages if m.id == thread),
            "thread_ts": thread,
            "user": self.id,
            "streaming_message_ts": [message.id for message in streams],
        }
        if with_event:
            await self.chat.send_events(self.team, event)

    async def act(self, action, message, *, choice=None):
        await self.chat.ready_for(self.team)
        controls = [
            {"block_id": block.get("block_id", "b"), **element}
            for block in message.raw.get("blocks", ())
            for element in rules.controls_of(block)
        ]
        shown = (c for c in controls if action in (c.get("value"), c["action_id"]))
        control = next(shown, controls[0] if controls else {"block_id": "b", "action_id": "a"})
        done = {"block_id": control["block_id"]}
        if choice is None:
            done |= {"type": "button", "action_id": control["action_id"], "value": action}
        else:
            done |= {"type": "static_select", "action_id": action}
            done["selected_option"] = {"value": choice}
        await self.interact("block_actions", actions=[done], **self.container(message))

    def container(self, message):
        if "view" in message.raw:
            return {"container": {"type": "view"}, "view": message.raw["view"]}
        channel = self.chat.channels[message.channel]
        is_ephemeral = bool(message.raw.get("is_ephemeral"))
        return {
            "container": {
                "type": "message",
                "message_ts": message.id,
                "channel_id": channel.id,
                "is_ephemeral": is_ephemeral,
            },
            "channel": {"id": channel.id, "name": channel.name},
            "response_url": self.chat.new_response_url(self, channel, message),
            **({} if is_ephemeral else {"message": wire(message)}),
        }

    async def submit(self, answers=None, *, form=None, action=None):
        form, answers = form or await self.sees_form(), answers or {}
        assert answers.keys() <= form.fields.keys(), f"the form has only {list(form.fields)}"
        values = {}
        for label, block in form.fields.items():
            element = block["element"]
            filled = self.fill(element, answers.get(label))
            assert action or block.get("optional") or any(filled.values()), f"{label} is required"
            values[block["block_id"]] = {element["action_id"]: {"type": element["type"], **filled}}
        view = {**form.raw, "state": {"values": values}}
        view["callback_id"] = action or view["callback_id"]
        self.form = None
        await self.chat.ready_for(self.team)
        await self.interact("view_submission", view=view)

    def fill(self, element, answer):
        kind = element["type"]
        if kind == "plain_text_input":
            text = element.get("initial_value") if answer is None else answer
            assert len(text or "") <= 3000, "Slack's text fields hold 3,000 characters"
            return {"value": text or None}
        if kind == "file_input":
            return {"files": self.attach(answer or {})}
        many = kind.startswith("multi_") or kind == "checkboxes"
        noun = next((noun for noun in ("user", "conversation") if noun in kind), "option")
        name = f"{noun}s" if many else noun
        if answer is None:
            return {f"selected_{name}": element.get(f"initial_{name}", [] if many else None)}
        wanted = [answer] if isinstance(answer, str) else answer
        if noun == "option":
            options = {o["value"]: o for o in rules.options_of(element)}
            options |= {o["text"]["text"]: o for o in options.values()}
            chosen = [options[one] for one in wanted if one]
        else:
            chosen = [one.rpartition(":")[2] for one in wanted if one]
        return {f"selected_{name}": chosen if many else next(iter(chosen), None)}

    async def interact(self, kind, **details):
        payload = {
            "type": kind,
            "team": {"id": self.team.id},
            "user": {"id": self.id, "username": self.name, "team_id": self.origin},
            "trigger_id": self.chat.new_trigger(self),
            **details,
        }
        await self.chat.deliver(("interactive", payload))

    def attach(self, files):
        described = []
        for name, content in files.items():
            file_id = self.chat.new_id("F")
            self.chat.files[file_id] = (name, content)
            described.append(
                {
                    "id": file_id,
                    "name": name,
                    "size": len(content),
                    "mimetype": mimetypes.guess_type(name)[0] or "application/octet-stream",
                    "url_private_download": f"{self.chat.url}/files/{file_id}",
                }
            )
        return described
