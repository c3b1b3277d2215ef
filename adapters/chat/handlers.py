"""How a module declares its commands and actions."""

from collections.abc import Awaitable, Callable
from dataclasses import dataclass, field
from typing import TypeVar

from adapters.chat.inbound import CommandSpec, Parameter

Handler = Callable[..., Awaitable[None]]
"""Takes a Context and, for an action, its arguments as strings."""
H = TypeVar("H", bound=Handler)


@dataclass
class Handlers:
    commands: dict[str, tuple[CommandSpec, Handler]] = field(default_factory=dict)
    actions: dict[str, Handler] = field(default_factory=dict)

    def command(self, name: str, summary: str, *parameters: Parameter) -> Callable[[H], H]:
        def register(handler: H) -> H:
            self.commands[name] = CommandSpec(name, summary, parameters), handler
            return handler

        return register

    def action(self, name: str) -> Callable[[H], H]:
        """The name is stored in buttons that people keep, so it never changes."""

        def register(handler: H) -> H:
            self.actions[name] = handler
            return handler

        return register

    @classmethod
    def joined(cls, *parts: "Handlers") -> "Handlers":
        whole = cls()
        for part in parts:
            if twice := (whole.actions.keys() & part.actions) | (
                whole.commands.keys() & part.commands
            ):
                raise ValueError(f"handled twice: {twice}")
            whole.commands |= part.commands
            whole.actions |= part.actions
        return whole
