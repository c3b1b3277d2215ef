"""The base types of everything that is stored."""

import secrets
from typing import Annotated, ClassVar

from pydantic import BaseModel, ConfigDict, PlainSerializer, SecretStr, SerializationInfo

SEALING = {"sealing": True}
"""The serialisation context in which secrets are written out, for the vault alone."""


def _reveal_when_sealing(value: SecretStr, info: SerializationInfo) -> str:
    return value.get_secret_value() if info.context == SEALING else str(value)


Secret = Annotated[SecretStr, PlainSerializer(_reveal_when_sealing)]


class Frozen(BaseModel):
    model_config = ConfigDict(
        frozen=True,
        defer_build=True,
        hide_input_in_errors=True,
        ser_json_bytes="base64",
        val_json_bytes="base64",
    )


class Record(Frozen):
    """A small encrypted document that belongs to one account.

    `kind` and `record_id` locate it and are a storage format: never rename them. A new field
    needs a default, so that stored records keep opening.
    """

    kind: ClassVar[str]

    @property
    def record_id(self) -> str:
        return ""


def new_id() -> str:
    return secrets.token_hex(6)
