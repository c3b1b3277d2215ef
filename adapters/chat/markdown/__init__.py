"""Markdown for chat: shown literally, shortened, or divided into messages."""

from adapters.chat.markdown.pages import paginate
from adapters.chat.markdown.splitting import Splitter, excerpt, split
from engine.markdown import literal

__all__ = ["Splitter", "excerpt", "literal", "paginate", "split"]
