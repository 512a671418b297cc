"""CURVE keys, derived from the one secret in the state folder."""

import hashlib
from dataclasses import dataclass

import zmq
from zmq.utils import z85

from devplane.schemas.layout import Layout


@dataclass(frozen=True)
class KeyPair:
    public: bytes
    secret: bytes


def _derive(secret: bytes, purpose: bytes) -> KeyPair:
    key = z85.encode(hashlib.blake2b(secret, digest_size=32, person=purpose).digest())
    return KeyPair(zmq.curve_public(key), key)


def load_keys(layout: Layout) -> tuple[KeyPair, KeyPair]:
    """The broker's pair and the pair that every peer shares."""
    secret = layout.broker_key.read_bytes().strip()
    return _derive(secret, b"broker"), _derive(secret, b"peer")
