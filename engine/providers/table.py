"""Every provider, as a row of data."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Literal

from engine.errors import CouncilError


@dataclass(frozen=True, kw_only=True)
class SignIn:
    """A way to get a credential without typing a key. `Key.method` holds its id."""

    id: str
    label: str
    terminal_only: bool = False


CHATGPT = SignIn(id="chatgpt", label="Continue with ChatGPT", terminal_only=True)
"""OpenAI allows it only where the plan's owner alone can cause a call."""


@dataclass(frozen=True, kw_only=True)
class Provider:
    id: str
    name: str
    base_url: str
    key_page: str = ""
    default_model: str | None = None
    is_local: bool = False
    needs_key: bool = True
    has_free_tier: bool = False
    sign_ins: tuple[SignIn, ...] = ()

    prefixes: tuple[str, ...] = ()
    """How its keys usually start."""
    check_path: str = "/models"
    """A free call that tells a good key from a bad one."""
    check_rejects: tuple[int, ...] = ()
    """Statuses with which that call turns a key down, whatever its words."""
    lists_without_key: bool = False
    """That call may be public, so only a chat call proves the key."""

    headers: Mapping[str, str] = field(default_factory=dict)
    native_key_header: str | None = None
    """Where the key goes on routes other than chat, if not in Authorization."""
    cap_field: Literal["max_tokens", "max_completion_tokens"] = "max_tokens"
    effort_style: Literal["field", "object", "field_or_switch", "ignored"] = "field"
    volunteers_usage: bool = False
    """It reports usage without `stream_options`."""
    routes: bool = False
    """It passes calls on to hosts, and offers pinning, no-retention routing and web search."""
    hides_reasoning: bool = False
    """Its models reason without streaming anything."""


_ROWS = (
    Provider(
        id="openrouter",
        name="OpenRouter",
        base_url="https://openrouter.ai/api/v1",
        key_page="https://openrouter.ai/settings/keys",
        default_model="google/gemini-3.1-flash-lite",
        has_free_tier=True,
        sign_ins=(SignIn(id="openrouter", label="Sign in with OpenRouter"),),
        prefixes=("sk-or-",),
        check_path="/key",  # Its model list answers 200 to any key.
        headers={"X-OpenRouter-Title": "Council"},
        effort_style="object",
        volunteers_usage=True,
        routes=True,
    ),
    Provider(
        id="gemini",
        name="Gemini",
        base_url="https://generativelanguage.googleapis.com/v1beta/openai",
        key_page="https://aistudio.google.com/apikey",
        default_model="gemini-3.1-flash-lite",
        has_free_tier=True,
        prefixes=("AQ.", "AIza"),
        check_rejects=(400, 403),
        hides_reasoning=True,
    ),
    Provider(
        id="deepseek",
        name="DeepSeek",
        base_url="https://api.deepseek.com",
        key_page="https://platform.deepseek.com/api_keys",
        default_model="deepseek-flash",
        prefixes=("sk-",),
        effort_style="field_or_switch",
    ),
    Provider(
        id="groq",
        name="Groq",
        base_url="https://api.groq.com/openai/v1",
        key_page="https://console.groq.com/keys",
        default_model="openai/gpt-oss-120b",
        has_free_tier=True,
        prefixes=("gsk_",),
        cap_field="max_completion_tokens",
        volunteers_usage=True,
    ),
    Provider(
        id="openai",
        name="OpenAI",
        base_url="https://api.openai.com/v1",
        key_page="https://platform.openai.com/api-keys",
        default_model="gpt-6-luna",
        sign_ins=(CHATGPT,),
        prefixes=("sk-proj-", "sk-svcacct-", "sk-"),
        cap_field="max_completion_tokens",
        hides_reasoning=True,
    ),
    Provider(
        id="anthropic",
        name="Anthropic",
        base_url="https://api.anthropic.com/v1",
        key_page="https://platform.claude.com/settings/keys",
        default_model="claude-haiku-5-5",
        prefixes=("sk-ant-",),
        headers={"anthropic-version": "2026-10-21"},
        native_key_header="x-api-key",
        effort_style="ignored",
        hides_reasoning=True,
    ),
    Provider(
        id="xai",
        name="xAI",
        base_url="https://api.x.ai/v1",
        key_page="https://console.x.ai",
        default_model="grok-4.3",
        prefixes=("xai-",),
        check_path="/api-key",  # Its model list refuses a good key that has no credit.
        hides_reasoning=True,
    ),
    Provider(
        id="mistral",
        name="Mistral",
        base_url="https://api.mistral.ai/v1",
        key_page="https://console.mistral.ai/api-keys",
        default_model="mistral-small-latest",
        has_free_tier=True,
        volunteers_usage=True,
    ),
    Provider(
        id="cerebras",
        name="Cerebras",
        base_url="https://api.cerebras.ai/v1",
        key_page="https://cloud.cerebras.ai",
        default_model="gpt-oss-120b",
        prefixes=("csk-",),
        cap_field="max_completion_tokens",
        volunteers_usage=True,
    ),
    Provider(
        id="sakana",
        name="Sakana",
        base_url="https://api.sakana.ai/v1",
        key_page="https://console.sakana.ai",
        default_model="fugu",
        prefixes=("fish_",),
        check_rejects=(403,),
        hides_reasoning=True,
    ),
    Provider(
        id="lmstudio",
        name="LM Studio",
        base_url="http://localhost:1234/v1",
        is_local=True,
        needs_key=False,
    ),
    Provider(
        id="ollama",
        name="Ollama",
        base_url="http://localhost:11434/v1",
        is_local=True,
        needs_key=False,
        lists_without_key=True,
    ),
    Provider(
        id="custom",
        name="Custom server",
        base_url="",
        needs_key=False,
        lists_without_key=True,
    ),
)

PROVIDERS = {provider.id: provider for provider in _ROWS}


def provider_named(name: str) -> Provider:
    provider = PROVIDERS.get(name.lower().replace(" ", ""))
    if provider is None:
        # The name is not repeated: a key typed in the wrong place would be echoed.
        raise CouncilError(f"That is not a provider. Choose one of: {', '.join(PROVIDERS)}.")
    return provider
