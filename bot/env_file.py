"""The file that holds settings: finding it, checking it and adding to it."""

import io
import os
from pathlib import Path
from tempfile import NamedTemporaryFile

import platformdirs
from dotenv.parser import parse_stream

from engine.errors import CouncilError

ENCODING = "utf-8-sig"


def default_data_dir() -> Path:
    return platformdirs.user_data_path("council", appauthor=False)


def find_env_file() -> Path:
    """One file alone, so that an address in one never receives a token from another."""
    if named := os.environ.get("COUNCIL_ENV_FILE", "").strip():
        if not (path := Path(named).expanduser()).is_file():
            raise CouncilError("COUNCIL_ENV_FILE names no file. Create the file, or unset it.")
        return path
    if (here := Path(".env").absolute()).is_file():
        return here
    data_dir = os.environ.get("COUNCIL_DATA_DIR", "").strip() or default_data_dir()
    return Path(data_dir).expanduser() / "settings.env"


def check_env_file(path: Path) -> None:
    """dotenv would skip a line that it cannot read; this names the line."""
    for binding in parse_stream(io.StringIO(_read(path))):
        if binding.error or (binding.key and binding.value is None):
            written, first_line = binding.original
            line = first_line + written.count("\n", 0, len(written) - len(written.lstrip()))
            raise CouncilError(
                f"Line {line} of {path} is not NAME=value. Look for a missing = or quote."
            )


def save_setting(path: Path, name: str, value: str) -> None:
    """Set one variable and keep every other line. Only the owner can read the result."""
    bindings = list(parse_stream(io.StringIO(_read(path))))
    lines = [binding.original.string for binding in bindings]
    places = [index for index, binding in enumerate(bindings) if binding.key == name]
    for index in places:
        blank_lines = lines[index][: -len(lines[index].lstrip())]
        lines[index] = f"{blank_lines}{name}={value}\n"
    text = "".join(lines)
    if not places:
        text = f"{text.rstrip()}\n{name}={value}\n".lstrip()
    target = path.resolve()
    try:
        target.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        with NamedTemporaryFile("w", encoding="utf-8", dir=target.parent, delete=False) as file:
            file.write(text)
        Path(file.name).replace(target)
    except OSError as error:
        raise CouncilError(
            f"Cannot write {path}: {error.strerror}. Set COUNCIL_ENV_FILE to a file of your own."
        ) from None


def _read(path: Path) -> str:
    try:
        return path.read_text(ENCODING) if path.is_file() else ""
    except UnicodeDecodeError:
        raise CouncilError(f"{path} is not UTF-8 text. Save it again as UTF-8.") from None
    except OSError as error:
        raise CouncilError(f"Cannot read {path}: {error.strerror}.") from None
