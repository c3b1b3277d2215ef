"""Approvals and caps."""

from dataclasses import dataclass
from typing import Annotated

from cyclopts import Parameter

from adapters.terminal.output import print_table, remark, say
from bot.commands.admin.workspace import policy_of, print_rules
from engine.errors import CouncilError
from engine.funding.payer import shared_caps
from engine.people import OPERATOR
from engine.setup.editor import Editor
from engine.teams.amounts import CapChanges, caps_in_words, read_caps
from engine.teams.overview import council_costs, month_so_far, overview


@Parameter(name="*")
@dataclass(frozen=True, kw_only=True)
class TypedCaps:
    per_run: Annotated[str | None, Parameter(help="Dollars per run, or `none`.")] = None
    daily_questions: Annotated[str | None, Parameter(help="Questions per person per day.")] = None
    daily: Annotated[str | None, Parameter(help="Dollars per person per day.")] = None
    monthly: Annotated[str | None, Parameter(help="Dollars per month, in all.")] = None

    def read(self) -> CapChanges:
        typed = {name: text for name, text in vars(self).items() if text is not None}
        # In a shell, "$2" is an empty variable.
        if not all(text.strip() for text in typed.values()):
            raise CouncilError("A cap is blank. Write 2 without the dollar sign, or none.")
        return read_caps(typed)


AS_THEY_ARE = TypedCaps()


async def approve(workspace: str, /, *, limits: TypedCaps = AS_THEY_ARE) -> None:
    """Let your keys pay in a workspace, within caps that its admins cannot raise.

    They start at 25 questions and $2 per member per day, and $100 per month. Approving your own
    workspace puts the same limit on its admins.
    """
    async with policy_of(workspace) as policy:
        await policy.approve(limits.read())
        await print_rules(policy)
        profile = await policy.council.profiles.of(policy.account)
    if profile.approval and not profile.keys and shared_caps(profile) != profile.approval.caps:
        remark("The workspace's own caps are lower. Its admins or `council admin caps` raise them.")


async def revoke(workspace: str, /) -> None:
    """Withdraw an approval. Your keys go on paying only in your own workspaces."""
    async with policy_of(workspace) as policy:
        await policy.revoke()
        await print_rules(policy)


async def caps(workspace: str | None = None, /, *, limits: TypedCaps = AS_THEY_ARE) -> None:
    """Show or set caps, beside what each council can cost.

    Args:
        workspace: Left out, your own caps. Your monthly one also covers every workspace that your
            keys pay in.
    """
    changes = limits.read()
    async with policy_of(workspace) as policy:
        council, is_shared = policy.council, policy.account != OPERATOR
        if changes:
            change = policy.change_shared_caps if is_shared else policy.change_own_caps
            await change(lambda _: changes)
        team = await overview(council, policy.account)
        payer = team.payer if is_shared else await Editor(council).payer()
        own = f"{caps_in_words(team.profile.preferences.caps, shared=False)}."
        say(f"Caps: {team.caps if is_shared else own}", "bold")
        say(await month_so_far(council, team.profile, shared=is_shared))
        if payer:
            print_table(
                ("Council", "A short question"), (await council_costs(council, payer)).items()
            )
