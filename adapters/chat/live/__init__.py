"""The live reply: follows a run, and writes it to a chat platform."""

from adapters.chat.live.question import question_key, question_screen, thread_title
from adapters.chat.live.replies import Replies

__all__ = ["Replies", "question_key", "question_screen", "thread_title"]
