"""Default model lists, in each provider's own shape. OpenRouter's is invented."""

from decimal import Decimal

PLAIN_NAMES = ("ada", "bob", "cyd", "jun")


def _per_token(per_million):
    return format(Decimal(str(per_million)) / 1_000_000, "f")


def openrouter_model(
    model_id, prices=(1, 4), quality=None, *, reasons=False, images=False, context=200_000, **more
):
    """One entry of OpenRouter's list. Prices are dollars per million tokens, in and out."""
    vendor, _, name = model_id.rpartition("/")
    entry = {
        "id": model_id,
        "canonical_slug": model_id.removesuffix(":free"),
        "name": f"{vendor.title()}: {name.replace('-', ' ').replace(':free', ' (free)').title()}",
        "created": 1_790_000_000,
        "context_length": context,
        "architecture": {
            "input_modalities": ["text", "image"] if images else ["text"],
            "output_modalities": ["text"],
        },
        "pricing": {"prompt": _per_token(prices[0]), "completion": _per_token(prices[1])},
        "top_provider": {"context_length": context, "max_completion_tokens": context // 4},
        "supported_parameters": ["max_tokens", "temperature"],
        "expiration_date": None,
    }
    if reasons:
        entry["supported_parameters"] += ["reasoning", "reasoning_effort"]
        entry["reasoning"] = {
            "mandatory": False,
            "supported_efforts": ["xhigh", "high", "medium", "low", "none"],
            "default_effort": "medium",
            "default_enabled": False,
        }
    if quality is not None:
        entry["benchmarks"] = {"artificial_analysis": {"intelligence_index": quality}}
    return entry | more


def _openrouter():
    model = openrouter_model
    painter = {"input_modalities": ["text"], "output_modalities": ["text", "image"]}
    return [
        model("alder/ada-max", (5, 25), 62, reasons=True, images=True, context=1_000_000),
        model("birch/bob-max", (4, 20), 60, reasons=True, images=True),
        model("cedar/cyd-max", (3, 15), 58, reasons=True),
        model("damson/dot-max", (2.5, 12), 56, reasons=True, images=True),
        model("elm/eve-max", (2, 10), 54, reasons=True),
        model("alder/ada", (1, 4), 52, reasons=True, images=True),
        model("birch/bob", (0.8, 3), 50, reasons=True, images=True),
        model("cedar/cyd", (0.6, 2.4), 48, reasons=True),
        model("damson/dot", (0.5, 2), 46),
        model("elm/eve", (0.4, 1.6), 44, images=True),
        model("google/gemini-3.1-flash-lite", (0.25, 1.5), 34, reasons=True, images=True),
        model("alder/ada-mini", (0.2, 0.8), 40, reasons=True, images=True),
        model("birch/bob-mini", (0.15, 0.6), 38, reasons=True),
        model("cedar/cyd-mini", (0.1, 0.4), 36),
        model("damson/dot-mini", (0.05, 0.2), 30, context=128_000),
        model("fir/fay:free", (0, 0), 42, reasons=True),
        model("gum/gus:free", (0, 0), 39, reasons=True, images=True),
        model("hazel/hal:free", (0, 0), 35),
        model("juniper/jun:free", (0, 0), 31, context=128_000),
        # No plan should pick any of these.
        model("openrouter/free", (0, 0)),
        model("openrouter/auto", pricing={"prompt": "-1", "completion": "-1"}),
        model("alder/ada-max:batch", (2.5, 12.5), 62, reasons=True),
        model("birch/bob-image", (1, 4), 61, architecture=painter),
        model("cedar/cyd-old", (0.1, 0.4), 59, expiration_date="2025-01-01"),
    ]


def hosts_of(entry):
    """Two sound hosts and one with a small window."""
    context = entry.get("context_length") or 128_000
    return [
        {
            "provider_name": name,
            "tag": name.lower(),
            "context_length": window,
            "max_completion_tokens": window // 4,
            "max_prompt_tokens": None,
            "pricing": entry.get("pricing", {}),
            "quantization": "fp8",
            "supported_parameters": entry.get("supported_parameters", []),
            "status": 0,
            "uptime_last_30m": 100,
        }
        for name, window in (("Northhost", context), ("Southhost", context), ("Tinyhost", 8000))
    ]


def _listed(*ids, **facts):
    return [{"id": model_id, "object": "model", **facts} for model_id in ids]


def default_models():
    return {
        "openrouter": _openrouter(),
        "gemini": _listed(
            "models/gemini-3.1-flash-lite",
            "models/gemini-3.5-flash-lite",
            "models/gemini-3.8-flash",
            "models/gemini-4-hydrogen",
            "models/gemini-4-carbon",
            "models/gemini-embedding-001",
        ),
        "deepseek": _listed("deepseek-flash", "deepseek-v4-pro"),
        "groq": _listed(
            "openai/gpt-oss-120b",
            "openai/gpt-oss-20b",
            "qwen/qwen3.8-27b",
            active=True,
            context_window=131_072,
            max_completion_tokens=65_536,
        )
        + _listed("whisper-large-v3", active=True, context_window=448),
        "openai": _listed(
            "gpt-6-luna", "gpt-6.1-terra", "gpt-6.2-sol", "gpt-6.3-astra", "text-embedding-3-small"
        ),
        "anthropic": _listed(
            "claude-haiku-5-5",
            "claude-sonnet-5-6",
            "claude-opus-5-6",
            max_input_tokens=1_000_000,
            max_tokens=64_000,
        ),
        "xai": _listed("grok-4.3", "grok-4.7"),
        "mistral": _listed(
            "mistral-small-latest",
            "mistral-large-latest",
            max_context_length=262_144,
            capabilities={"completion_chat": True, "vision": True},
        ),
        "cerebras": _listed("gpt-oss-120b", "qwen-3.8-27b"),
        "sakana": _listed("fugu", "fugu-ultra"),
        "lmstudio": _listed(*PLAIN_NAMES),
        "ollama": _listed(*PLAIN_NAMES),
        "custom": _listed(*PLAIN_NAMES),
    }
