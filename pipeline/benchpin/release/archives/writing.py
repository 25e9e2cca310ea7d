"""Writes the tarball, the wheel and the sources. Nothing of the machine, the clock or the umask gets in."""

import base64
import gzip
import io
import stat
import tarfile
import zipfile
from collections.abc import Callable, Collection, Iterable, Mapping
from functools import partial

from benchpin.build.records import BuildRecord, evidence_of
from benchpin.formats.manifest import Input, Manifest, SourcesIndex
from benchpin.formats.names import package_of
from benchpin.sources.archive import SOURCES_INDEX

_TIME = (1980, 1, 1, 0, 0, 0)  # The earliest that a zip file can hold.
_TIMESTAMP = 315532800
_CHUNK = 1 << 20


def pack_tarball(manifest: Manifest, data: Mapping[str, bytes]) -> bytes:
    buffer = io.BytesIO()
    executables = set(manifest.executables)
    with (
        gzip.GzipFile(filename="", mode="wb", fileobj=buffer, compresslevel=6, mtime=0) as compressed,
        tarfile.TarFile(
            fileobj=compressed, mode="w", format=tarfile.PAX_FORMAT, encoding="utf-8", copybufsize=_CHUNK
        ) as archive,
    ):
        for name in sorted(data):
            member = tarfile.TarInfo(f"{manifest.name}-{manifest.version}/{name}")
            member.size = len(data[name])
            member.mode = _mode(name, executables)
            member.mtime = _TIMESTAMP
            archive.addfile(member, io.BytesIO(data[name]))
    return buffer.getvalue()


def pack_wheel(manifest: Manifest, members: Mapping[str, bytes]) -> bytes:
    executables = {f"{package_of(manifest.name)}/data/{name}" for name in manifest.executables}
    return _zip(members.items(), executables, level=6)


def pack_sources(
    built: Mapping[str, BuildRecord], read: Callable[[str, str, Input], bytes], code: Mapping[str, bytes]
) -> bytes:
    """Packs every input at `<source>/<path>`, the git objects that prove it, and the code that built the release.

    `read` takes a domain, a source and an input. The inputs are read one at a time, as they are packed.
    """
    index = SourcesIndex(format_version=4, files={}, objects={}, listings={})
    readers: dict[str, Callable[[], bytes]] = {name: partial(bytes, data) for name, data in code.items()}

    def add(source: str, item: Input, reader: Callable[[], bytes]) -> None:
        if item.oid not in index.files:
            name = f"{source}/{item.path}"
            index.files[item.oid] = name
            readers[name] = reader

    for source, evidence in evidence_of(built).items():
        commit = evidence.source.commit
        index.objects |= evidence.objects
        if evidence.listing is not None:
            index.listings[commit] = evidence.listing
        if evidence.folder:
            index.folders[source] = commit
        if evidence.configs:
            index.configs[evidence.folder or commit] = evidence.configs
        if evidence.contents:
            index.contents[evidence.folder or commit] = evidence.contents
        if evidence.source.license_text:
            add(source, evidence.source.license_text, partial(base64.b64decode, evidence.license or ""))
    for domain, build in built.items():
        for receipt in build.record.receipts:
            if receipt.source:
                for item in receipt.inputs:
                    add(receipt.source, item, partial(read, domain, receipt.source, item))
    readers[SOURCES_INDEX] = index.to_json
    # The fastest level: these are many times the size of the release, and few people download them.
    return _zip(((name, readers[name]()) for name in sorted(readers)), executables=(), level=1)


def _zip(members: Iterable[tuple[str, bytes]], executables: Collection[str], level: int) -> bytes:
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        for name, content in members:
            member = zipfile.ZipInfo(name, _TIME)
            member.create_system = 3  # Unix, so that the mode counts.
            member.external_attr = (stat.S_IFREG | _mode(name, executables)) << 16
            archive.writestr(member, content, zipfile.ZIP_DEFLATED, level)
    return buffer.getvalue()


def _mode(name: str, executables: Collection[str]) -> int:
    return 0o755 if name in executables else 0o644
