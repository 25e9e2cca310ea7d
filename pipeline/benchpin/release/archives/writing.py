"""Writes the tarball, the wheel and the sources. Nothing of the machine, the clock or the umask gets in."""

import base64
import gzip
import io
import tarfile
import zipfile
from collections.abc import Callable, Collection, Iterable, Mapping
from functools import partial

from benchpin.build.records import BuildRecord
from benchpin.formats import v1, v2
from benchpin.formats.names import package_of
from benchpin.sources.archive import SOURCES_INDEX

_TIME = (1980, 1, 1, 0, 0, 0)  # The earliest that a zip file can hold.
_TIMESTAMP = 315532800


def pack_tarball(manifest: v2.Manifest, data: Mapping[str, bytes]) -> bytes:
    buffer = io.BytesIO()
    executables = set(manifest.executables)
    with (
        gzip.GzipFile(filename="", mode="wb", fileobj=buffer, compresslevel=6, mtime=0) as compressed,
        tarfile.open(fileobj=compressed, mode="w", format=tarfile.PAX_FORMAT, encoding="utf-8") as archive,
    ):
        for name in sorted(data):
            member = tarfile.TarInfo(f"{manifest.name}-{manifest.version}/{name}")
            member.size = len(data[name])
            member.mode = _mode(name, executables)
            member.mtime = _TIMESTAMP
            archive.addfile(member, io.BytesIO(data[name]))
    return buffer.getvalue()


def pack_wheel(manifest: v2.Manifest, members: Mapping[str, bytes]) -> bytes:
    executables = {f"{package_of(manifest.name)}/data/{name}" for name in manifest.executables}
    return _zip(members.items(), executables, level=6)


def pack_sources(
    built: Mapping[str, BuildRecord], read: Callable[[str, str, v1.Input], bytes], code: Mapping[str, bytes]
) -> bytes:
    """Every input at `<source>/<path>`, the git objects that prove it, and the code that built the release.

    `read` takes a domain and a source too.
    """
    index = v2.SourcesIndex(format_version=2, files={}, objects={}, listings={})
    readers: dict[str, Callable[[], bytes]] = {name: partial(bytes, data) for name, data in code.items()}
    for domain, each in built.items():
        for name, evidence in each.evidence.items():
            index.objects |= evidence.objects
            if evidence.listing is not None:
                index.listings[evidence.source.commit] = evidence.listing
            if (text := evidence.source.license_text) and text.oid not in index.files:
                index.files[text.oid] = f"{name}/{text.path}"
                readers[index.files[text.oid]] = partial(base64.b64decode, evidence.license or "")
        for source, item in ((receipt.source, item) for receipt in each.record.receipts for item in receipt.inputs):
            if source and item.oid not in index.files:
                index.files[item.oid] = f"{source}/{item.path}"
                readers[index.files[item.oid]] = partial(read, domain, source, item)
    readers[SOURCES_INDEX] = index.to_json
    # The fastest level: these are many times the size of the release, and few people download them.
    return _zip(((name, readers[name]()) for name in sorted(readers)), (), level=1)


def _zip(members: Iterable[tuple[str, bytes]], executables: Collection[str], level: int) -> bytes:
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        for name, content in members:
            member = zipfile.ZipInfo(name, _TIME)
            member.create_system = 3
            member.external_attr = (0o100000 | _mode(name, executables)) << 16
            archive.writestr(member, content, zipfile.ZIP_DEFLATED, level)
    return buffer.getvalue()


def _mode(name: str, executables: Collection[str]) -> int:
    return 0o755 if name in executables else 0o644
