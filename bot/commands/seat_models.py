"""`council seats models` and `hosts`: what a seat can be filled with."""

from adapters.terminal.output import print_table, remark
from bot.commands.editing import editing
from bot.commands.workspaces import WorkspaceName
from engine.errors import CouncilError
from engine.setup.facts import host_facts, model_facts

MOST_LISTED = 40


async def models(provider: str, search: str = "", /, *, workspace: WorkspaceName = None) -> None:
    """Suggest a provider's models, or search its list. Prices are per million tokens, in and out.

    Args:
        provider: A provider that you hold a key for.
        search: Words that the model's id or name holds.
    """
    from engine.setup.suggestions import suggested_models

    async with editing(workspace) as editor:
        catalog, key = editor.council.catalog, await editor.key_for(provider)
        listing = await catalog.models(key)
        found = (
            catalog.search(key, search, MOST_LISTED)
            if search
            else suggested_models(catalog, key, MOST_LISTED)
        )
    if listing.error:
        remark(listing.error, "yellow")
    if not found:
        raise CouncilError("No listed model matches. Try fewer words; `seats set` takes any id.")
    print_table(("Model", "Facts"), ((m.id, ", ".join(model_facts(m))) for m in found))


async def hosts(model: str, /, *, workspace: WorkspaceName = None) -> None:
    """List the hosts of an OpenRouter model, with the price and limits of each.

    Args:
        model: The model's id.
    """
    async with editing(workspace) as editor:
        found = await editor.council.catalog.load_hosts(await editor.key_for("openrouter"), model)
    if not found:
        raise CouncilError("OpenRouter named no hosts. Check the id with `council seats models`.")
    print_table(("Host", "Facts"), ((host.tag, ", ".join(host_facts(host))) for host in found))
