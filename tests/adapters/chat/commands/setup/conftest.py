import pytest

from tests.adapters.chat.commands.setup.user import User
from tests.harness import MEMBER_KEY


@pytest.fixture
def ana(bot):
    """A member with no key of her own."""
    return User(bot, "ana")


@pytest.fixture
async def kim(bot):
    """A member who holds an OpenRouter key, and has set nothing."""
    kim = User(bot, "kim")
    await bot.council.keyring.add(kim.account, "openrouter", MEMBER_KEY)
    return kim
