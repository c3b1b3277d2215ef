"""The Web API methods. Each takes the calling workspace and the call's arguments."""

import json

from tests.standins.chat import Seen, SeenForm
from tests.standins.slack import rules
from tests.standins.slack.rules import Refusal, require
from tests.standins.slack.world import wire

SCOPES = {
    "users.info": "users:read",
    "users.list": "users:read",
    "usergroups.list": "usergroups:read",
    "conversations.join": "channels:join",
    "conversations.open": "im:write",
    "conversations.info": "channels:read",
    "conversations.replies": "channels:history",
    "conversations.history": "channels:history",
    "files.getUploadURLExternal": "files:write",
}


def page(items, args):
    start = int(args.get("cursor") or 0)
    end = start + min(int(args.get("limit", 100)), 1000)
    return items[start:end], {"next_cursor": str(end) if end < len(items) else ""}


class Methods:
    def __init__(self, chat):
        self.chat = chat

    def call(self, name, team, args):
        if name in SCOPES and SCOPES[name] not in self.chat.scopes:
            raise Refusal("missing_scope")
        method = getattr(self, name.replace(".", "_").lower(), None)
        require(method, name, "unknown_method")
        return method(team, args) or {}

    def channel(self, team, channel_id, *, joined=True):
        channel = self.chat.channels.get(channel_id)
        if not channel or channel.team is not team or (channel.is_private and not channel.has_bot):
            raise Refusal("channel_not_found")
        if channel.is_archived:
            raise Refusal("is_archived")
        if joined and not channel.has_bot:
            raise Refusal("not_in_channel")
        return channel

    def own_message(self, team, args):
        message = self.channel(team, args["channel"]).messages.get(args["ts"])
        if not message or message.deleted:
            raise Refusal("message_not_found")
        require(message.from_bot, "changed a member's message", "cant_update_message")
        return message

    def member(self, user):
        if user not in self.chat.members:
            raise Refusal("user_not_found")
        return self.chat.members[user]

    def inspect(self, args):
        blocks, text = args.get("blocks") or [], args.get("text", "")
        require(blocks or text, "empty message", "no_text")
        rules.check_blocks(blocks)
        if self.chat.refuses_markdown and any(block["type"] == "markdown" for block in blocks):
            raise Refusal("invalid_blocks")
        self.note_pings(blocks, text)

    def note_pings(self, blocks, text=""):
        self.chat.violations += [f"live ping {ping}" for ping in rules.pings(blocks, text)]

    def create(self, channel, args, *, only_for=None):
        """A new message from the bot: ephemeral if it is `only_for` a member."""
        reader = only_for or channel.owner
        message = Seen(self.chat.new_ts(), channel.id, args.get("thread_ts"))
        message.only_for = reader.name if reader else None
        message.raw = {"user": channel.team.bot_user, "bot_id": "B1", "is_ephemeral": only_for}
        if not only_for:
            channel.messages[message.id] = message
        self.chat.messages.append(message)
        return message

    def write(self, message, args):
        rules.display(message, args.get("blocks") or [], args.get("text", ""))
        if "metadata" in args:
            message.raw["metadata"] = args["metadata"]
        self.chat.touch(message)

    def auth_test(self, team, args):
        return {"team_id": team.id, "team": team.name, "user_id": team.bot_user, "bot_id": "B1"}

    def chat_postmessage(self, team, args):
        channel = self.channel(team, args["channel"])
        self.inspect(args)
        unfurls = args.get("unfurl_links") is not False or args.get("unfurl_media") is not False
        if unfurls and "http" in rules.visible_text(args.get("blocks", ())) + args.get("text", ""):
            self.chat.violations.append("a link may unfurl")
        message = self.create(channel, args)
        self.write(message, args)
        self.chat.announce(channel, wire(message))
        return {"channel": channel.id, "ts": message.id}

    def chat_postephemeral(self, team, args):
        channel = self.channel(team, args["channel"])
        self.inspect(args)
        message = self.create(channel, args, only_for=self.member(args["user"]))
        self.write(message, args)
        return {"message_ts": message.id}

    def chat_update(self, team, args):
        message = self.own_message(team, args)
        if self.chat.is_streaming(message):
            raise Refusal("streaming_state_conflict")
        require(len(args.get("text", "").encode()) <= 4000, "long text in an edit", "msg_too_long")
        self.inspect(args)
        self.write(message, args)
        self.chat.announce_change(message)
        return {"ts": message.id}

    def chat_delete(self, team, args):
        message = self.own_message(team, args)
        self.chat.announce(self.chat.channels[message.channel], self.chat.remove(message))

    def chat_startstream(self, team, args):
        channel = self.channel(team, args["channel"])
        if not self.chat.streams_work:
            raise Refusal("channel_type_not_supported")
        require(args.get("thread_ts"), "a stream outside a thread", "invalid_thread_ts")
        if not channel.owner:
            for name in ("recipient_user_id", "recipient_team_id"):
                require(args.get(name), f"no {name}", f"missing_{name}")
            is_theirs = self.member(args["recipient_user_id"]).origin == args["recipient_team_id"]
            require(is_theirs, "the recipient is of another team", "user_not_found")
        stream = {"began": self.chat.now(), "state": "open", "text": "", "chunks": "chunks" in args}
        self.extend(stream, args)
        message = self.create(channel, args)
        message.streamed, message.raw["stream"] = True, stream
        self.show_stream(message)
        self.chat.announce(channel, wire(message))
        return {"channel": channel.id, "ts": message.id}

    def chat_appendstream(self, team, args):
        message = self.live_stream(team, args)
        require(args.get("chunks") or args.get("markdown_text"), "empty append", "no_text")
        self.extend(message.raw["stream"], args)
        self.show_stream(message)

    def chat_stopstream(self, team, args):
        message = self.live_stream(team, args)
        self.extend(message.raw["stream"], args)
        self.note_pings(args.get("blocks", ()))
        message.raw["stream"]["state"] = "ended"
        self.show_stream(message, args)
        self.chat.announce_change(message)

    def live_stream(self, team, args):
        message = self.own_message(team, args)
        if message.raw.get("stream", {}).get("state") == "stopped":
            raise Refusal("stopped_by_user")
        if not self.chat.is_streaming(message):
            raise Refusal("message_not_in_streaming_state")
        return message

    def extend(self, stream, args):
        other_mode = "markdown_text" if stream["chunks"] else "chunks"
        require(other_mode not in args, "mixed stream modes", "streaming_mode_mismatch")
        chunks = args.get("chunks", ())
        is_text = all(chunk["type"] == "markdown_text" and chunk["text"] for chunk in chunks)
        require(is_text, "a chunk without text", "invalid_chunks")
        text = stream["text"] + args.get("markdown_text", "") + "".join(c["text"] for c in chunks)
        require(len(text.encode()) <= rules.STREAM_BYTES, "long stream", "msg_too_long")
        blocks = [{"type": "markdown", "text": text}] if text.strip() else []
        rules.check_blocks([*blocks, *args.get("blocks", ())])
        self.note_pings(blocks)
        stream["text"] = text

    def show_stream(self, message, ending=None):
        ending = ending or {}
        text = {"type": "markdown", "text": message.raw["stream"]["text"]}
        self.write(message, {**ending, "blocks": [text, *ending.get("blocks", ())]})

    def agents_sessions_setstatus(self, team, args):
        if "assistant:write" not in self.chat.scopes:
            raise Refusal("not_authorized")
        self.chat.sessions[args["thread_ts"]] = args["status"]

    def views_open(self, team, args):
        member, issued = self.chat.triggers.pop(args["trigger_id"], (None, 0))
        require(member, "a trigger_id used twice", "exchanged_trigger_id")
        require(self.chat.now() - issued <= rules.DEADLINE, "a late modal", "expired_trigger_id")
        view = {**args["view"], "id": self.chat.new_id("V"), "app_installed_team_id": team.id}
        rules.check_view(view)
        self.note_pings(view["blocks"])
        inputs = [block for block in view["blocks"] if block["type"] == "input"]
        typed = [block["element"].get("initial_value", "") for block in inputs]
        text = "\n".join([rules.visible_text(view["blocks"]), *filter(None, typed)])
        fields = {block["label"]["text"]: block for block in inputs}
        member.form = SeenForm(view["title"]["text"], text, fields, view)
        return {"view": view}

    def views_publish(self, team, args):
        member, view = self.member(args["user_id"]), args["view"]
        rules.check_view(view)
        self.note_pings(view["blocks"])
        if not member.home:
            member.home = Seen(self.chat.new_id("V"), member.direct.id, only_for=member.name)
            self.chat.messages.append(member.home)
        member.home.raw["view"] = {**view, "id": member.home.id, "app_installed_team_id": team.id}
        self.write(member.home, view)

    def users_info(self, team, args):
        return {"user": self.member(args["user"]).profile()}

    def users_list(self, team, args):
        people = [m.profile() for m in self.chat.members.values() if m.origin == team.id]
        found, more = page(people, args)
        return {"members": found, "response_metadata": more}

    def usergroups_list(self, team, args):
        people = [member for member in self.chat.members.values() if member.team is team]
        groups = [{"id": id_, "name": name, "handle": name} for name, id_ in team.groups.items()]
        for group in groups if args.get("include_users") in ("1", "true") else ():
            group["users"] = [member.id for member in people if group["id"] in member.groups]
        return {"usergroups": groups}

    def conversations_open(self, team, args):
        return {"channel": {"id": self.member(args["users"]).direct.id}}

    def conversations_join(self, team, args):
        self.channel(team, args["channel"], joined=False).has_bot = True

    def conversations_info(self, team, args):
        channel = self.channel(team, args["channel"], joined=False)
        return {"channel": {"id": channel.id, "name": channel.name, "is_member": channel.has_bot}}

    def conversations_replies(self, team, args):
        messages = self.channel(team, args["channel"]).messages
        if args["ts"] not in messages:
            raise Refusal("thread_not_found")
        return self.listing([m for m in messages.values() if args["ts"] in (m.id, m.thread)], args)

    def conversations_history(self, team, args):
        messages = self.channel(team, args["channel"]).messages
        return self.listing([m for m in reversed(messages.values()) if not m.thread], args)

    def listing(self, messages, args):
        found, more = page([wire(message) for message in messages if not message.deleted], args)
        if args.get("include_all_metadata") not in ("1", "true"):
            found = [{**message, "metadata": {}} for message in found]
        return {"messages": found, "response_metadata": more}

    def files_getuploadurlexternal(self, team, args):
        require(int(args["length"]) > 0, "an empty file", "invalid_arguments")
        file_id = self.chat.new_id("F")
        self.chat.files[file_id] = (args["filename"], b"")
        return {"file_id": file_id, "upload_url": f"{self.chat.url}/upload/{file_id}"}

    def files_completeuploadexternal(self, team, args):
        message = self.create(self.channel(team, args["channel_id"]), args)
        message.raw["files"] = json.loads(args["files"])
        message.files = dict(self.chat.files[file["id"]] for file in message.raw["files"])
        self.write(message, {"text": args.get("initial_comment", "")})
        return {"files": message.raw["files"]}
