"""Markdown for chat: shown literally, shortened, or divided into messages."""

from adapters.chat.markdown.pages import paginate
from adapters.chat.markdown.splitting import Splitter, excerpt, split
from engine.markdown import literal

__all__ = ["Splitter", "excerpt", "literal", "paginate", "split", "two_line_item"]


def two_line_item(first: str, second: str) -> str:
    """A list item. The trailing spaces keep the break where a lone newline would be a space."""
    return f"- {first}  \n  {second}"
