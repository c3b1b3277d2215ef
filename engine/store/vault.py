"""AES-256-GCM for everything private. A value opens only in the row it was sealed for."""

import os
from typing import TypeVar

from cryptography.exceptions import InvalidTag
from cryptography.hazmat.primitives.ciphers.aead import AESGCM
from pydantic import BaseModel

from engine.errors import CouncilError
from engine.values import SEALING

Model = TypeVar("Model", bound=BaseModel)
NONCE_BYTES = 12


class Damaged(CouncilError):
    def __init__(self) -> None:
        super().__init__(
            "Some stored data does not decrypt: it was damaged, or changed outside Council. "
            "The operator can restore a backup."
        )


class Vault:
    def __init__(self, key: bytes) -> None:
        self._cipher = AESGCM(key)

    def encrypt(self, plain: bytes, *row: object) -> bytes:
        nonce = os.urandom(NONCE_BYTES)
        return nonce + self._cipher.encrypt(nonce, plain, _binding(row))

    def decrypt(self, sealed: bytes, *row: object) -> bytes:
        try:
            return self._cipher.decrypt(sealed[:NONCE_BYTES], sealed[NONCE_BYTES:], _binding(row))
        except (InvalidTag, ValueError):
            raise Damaged from None

    def seal(self, value: BaseModel, *row: object, only: set[str] | None = None) -> bytes:
        return self.encrypt(value.model_dump_json(context=SEALING, include=only).encode(), *row)

    def open(self, model: type[Model], sealed: bytes, *row: object) -> Model:
        return model.model_validate_json(self.decrypt(sealed, *row))


def _binding(row: tuple[object, ...]) -> bytes:
    return "\0".join(map(str, row)).encode()
