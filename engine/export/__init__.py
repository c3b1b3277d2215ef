"""A run as a file to keep or share."""

from engine.export.data import summary
from engine.export.formats import FORMATS, export

__all__ = ["FORMATS", "export", "summary"]
