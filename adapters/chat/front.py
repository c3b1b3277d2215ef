"""Where every turn from every platform comes in."""

import inspect
import logging
import re
from collections.abc import Awaitable, Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace

from adapters.chat.asking import refuse
from adapters.chat.commands import HANDLERS, answer, ask
from adapters.chat.context import Context
from adapters.chat.inbound import CommandSpec, Platform, Turn, Values
from adapters.chat.leaks import masked, warn_of_leak
from adapters.chat.live import Replies
from adapters.chat.repeats import Repeats
from adapters.chat.typed import read_typed
from engine.errors import CouncilError, StoreUnavailable
from engine.installations import installations, note_install, note_uninstall
from engine.people import Place
from engine.privacy.deletion import delete_all_in, delete_asked_in
from engine.service import Council

log = logging.getLogger(__name__)

GREETING = re.compile(r"(hi|hello|hey|hiya|yo|start|good (morning|afternoon|evening))( there)?\W*")


class ChatFront:
    def __init__(self, council: Council, replies: Replies) -> None:
        self._council = council
        self._replies = replies
        self._repeats = Repeats()

    @property
    def commands(self) -> Sequence[CommandSpec]:
        return [spec for spec, _ in HANDLERS.commands.values()]

    async def command(self, turn: Turn, name: str, values: Values) -> None:
        await self._handle(turn, lambda context: _command(replace(context, values=values), name))

    async def typed_command(self, turn: Turn, text: str) -> None:
        await self._handle(turn, lambda context: _typed_command(context, text))

    async def action(self, turn: Turn, action: str, values: Values) -> None:
        await self._handle(turn, lambda c: _action(replace(c, values=values, action=action)))

    async def message(self, turn: Turn, text: str, *, is_reply: bool = False) -> None:
        await self._handle(turn, lambda context: _message(context, text, is_reply))

    async def home(self, turn: Turn) -> None:
        await self._handle(turn, HANDLERS.actions["home"])

    async def stop_here(self, turn: Turn) -> None:
        await self._handle(turn, answer.stop_here)

    async def message_deleted(self, place: Place, message_id: str) -> None:
        try:
            await delete_asked_in(self._council, place, message_id, self._replies.erase)
        except Exception:
            log.exception("a deleted question's run could not be deleted")

    async def place_deleted(self, place: Place) -> None:
        await delete_all_in(self._council, place)

    async def installed(self, workspace: str, app: str = "") -> None:
        await note_install(self._council, workspace, app)

    async def uninstalled(self, workspace: str) -> None:
        await note_uninstall(self._council, workspace)

    async def look_for_uninstalls(self, platforms: Mapping[str, Platform]) -> None:
        """Neither platform tells later of one that happened while the bot was away."""
        for workspace, app in (await installations(self._council)).items():
            platform = platforms.get(workspace.partition(":")[0])
            if platform and platform.is_connected and await platform.was_removed(workspace, app):
                await self.uninstalled(workspace)

    async def _secrets(self, turn: Turn) -> tuple[str, ...]:
        if turn.kind not in ("click", "home"):  # in which nothing is typed
            with suppress(StoreUnavailable):  # the handler says so, and hands back the question
                return await self._council.profiles.secrets(
                    turn.person.member, turn.person.workspace
                )
        return ()

    async def _handle(self, turn: Turn, handler: Callable[[Context], Awaitable[None]]) -> None:
        # The store keeps a repeat from starting a second run; this spares a second reply too.
        if self._repeats.is_repeat(turn.trigger):
            return
        context = Context(self._council, self._replies, turn, {})
        try:
            try:
                await handler(replace(context, secrets=await self._secrets(turn)))
            except CouncilError as error:
                await refuse(context, error)
            except Exception:
                log.exception("a %s failed", turn.kind)
                await context.say(
                    "Council hit an error of its own. Try again, and tell the operator if it lasts."
                )
        except Exception:
            log.exception("an error could not be shown")


async def _command(context: Context, name: str) -> None:
    typed = " ".join(context.text(value) for value in context.values)
    if name != "ask" and masked(context, typed) != typed:
        return await warn_of_leak(context)
    if name not in HANDLERS.commands:
        verbs = ", ".join(HANDLERS.commands)
        raise CouncilError(f"Start with one of these: {verbs}. `/council ask` takes a question.")
    await HANDLERS.commands[name][1](context)


async def _typed_command(context: Context, text: str) -> None:
    verb, rest = [*text.split(None, 1), "", ""][:2]
    name = verb.lower() or "help"
    if name != "ask" and masked(context, text) != text:
        return await warn_of_leak(context)
    spec = HANDLERS.commands[name][0] if name in HANDLERS.commands else None
    try:
        await _command(
            replace(context, values=read_typed(rest, spec.parameters if spec else ())), name
        )
    except CouncilError as error:
        await refuse(context, error, "" if spec or not rest else text)


async def _action(context: Context) -> None:
    name, *arguments = context.action.split("|")
    try:
        handler = HANDLERS.actions[name]
        inspect.signature(handler).bind(context, *arguments)
    except (KeyError, TypeError):
        raise CouncilError(
            "That button is out of date. Start again from `/council help`."
        ) from None
    await handler(context, *arguments)


async def _message(context: Context, text: str, is_reply: bool) -> None:
    words = text.strip().lower()
    if words.startswith("/council"):  # typed where the platform did not take it as a command
        return await _typed_command(context, text.strip()[len("/council") :])
    if not context.turn.uploads and (not words or GREETING.fullmatch(words)):
        return await _command(context, "help")
    if words in HANDLERS.commands:
        return await _command(context, words)
    values = read_typed(text, HANDLERS.commands["ask"][0].parameters)
    await ask.from_message(replace(context, values=values), is_reply=is_reply)
