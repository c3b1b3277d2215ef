"""Files that people attach, read into what a model can take."""

from engine.files.limits import LARGEST_FILE, check_files
from engine.files.reading import read_files
from engine.files.text import text_of

__all__ = ["LARGEST_FILE", "check_files", "read_files", "text_of"]
