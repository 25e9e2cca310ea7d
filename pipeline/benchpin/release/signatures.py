"""Signs the in-toto statement as a DSSE envelope with Ed25519, and checks such a signature."""

import hashlib
import json
import os
from contextlib import suppress
from pathlib import Path

from cryptography.exceptions import UnsupportedAlgorithm
from cryptography.hazmat.primitives import serialization
from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey, Ed25519PublicKey
from securesystemslib.dsse import Envelope
from securesystemslib.exceptions import Error as SigningError
from securesystemslib.signer import CryptoSigner, SSlibKey

from benchpin.errors import BenchpinError
from benchpin.formats.names import Names
from benchpin.readers.json_format import read_json, write_json
from benchpin.readers.text import as_utf8, read_file
from benchpin.release.model import Release

_PAYLOAD_TYPE = "application/vnd.in-toto+json"


def sign(statement: bytes, private_key: Path, earlier: Path | None = None) -> bytes:
    """Signs a statement with the key in a PEM file. The DSSE envelope keeps `earlier` signatures of that statement."""
    password = os.environ.get("BENCHPIN_KEY_PASSWORD", "").encode() or None
    try:
        key = serialization.load_pem_private_key(as_utf8(read_file(private_key), str(private_key)), password)
    except (ValueError, TypeError, UnsupportedAlgorithm):
        key = None
    if not isinstance(key, Ed25519PrivateKey):
        raise BenchpinError(
            "not an Ed25519 private key in PEM, or the password does not fit",
            file=private_key,
            fix="make one with `openssl genpkey -algorithm ed25519`; BENCHPIN_KEY_PASSWORD opens an encrypted one",
        )
    envelope = Envelope(statement, _PAYLOAD_TYPE, {})
    with suppress(BenchpinError, SigningError, KeyError, TypeError, ValueError, AttributeError):
        if earlier and earlier.is_file():
            signed = Envelope.from_dict(read_json(read_file(earlier), str(earlier)))
            envelope.signatures = signed.signatures if signed.payload == statement else {}
    envelope.sign(CryptoSigner(key))
    return write_json(envelope.to_dict())


def signature_problems(
    path: Path, release: Release, sources: Path | None, public_key: Path, envelope: Path | None
) -> list[tuple[str, str]]:
    """Checks that the signed statement names this very manifest, and the very bytes of each archive that was read."""
    key = SSlibKey.from_crypto(_public_key(public_key))
    envelope = envelope or _envelope_beside(path, release)
    if not envelope.is_file():
        return [(envelope.name, "is missing, so there is no signature; --signature names one elsewhere")]
    try:
        signed = Envelope.from_dict(read_json(read_file(envelope), str(envelope)))
        signed.verify([key], 1)
        statement = json.loads(signed.payload) if signed.payload_type == _PAYLOAD_TYPE else {}
        manifests = {item["digest"]["sha256"] for item in statement["predicate"]["runDetails"]["byproducts"]}
        archives = {item["digest"]["sha256"] for item in statement["subject"]}
    except (SigningError, BenchpinError, KeyError, TypeError, ValueError, AttributeError):
        return [(envelope.name, f"is not a valid signature by {public_key}")]
    is_signed = path.is_dir() or hashlib.sha256(path.read_bytes()).hexdigest() in archives
    if release.digest not in manifests or not is_signed:
        return [(envelope.name, "is a valid signature, but of other bytes than these")]
    if sources and hashlib.sha256(sources.read_bytes()).hexdigest() not in archives:
        return [(sources.name, f"is not the archive of sources that {envelope.name} signs")]
    return []


def _envelope_beside(path: Path, release: Release) -> Path:
    name = Names(release.manifest.name, release.manifest.version).envelope
    beside = path.absolute().parent / name
    in_dist = path.absolute().parent / "dist" / name
    return in_dist if in_dist.is_file() and not beside.is_file() else beside


def _public_key(path: Path) -> Ed25519PublicKey:
    try:
        key = serialization.load_pem_public_key(as_utf8(read_file(path), str(path)))
    except (ValueError, UnsupportedAlgorithm):
        key = None
    if not isinstance(key, Ed25519PublicKey):
        fix = "get it from the private key with `openssl pkey -pubout`"
        raise BenchpinError("not an Ed25519 public key in PEM", file=path, fix=fix)
    return key
