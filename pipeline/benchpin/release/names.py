"""The names of a release's files in `data/dist/`."""

from typing import NamedTuple

from benchpin.formats.names import package_of

CHECKSUMS = "SHA256SUMS"
CROISSANT = "croissant.json"


class Names(NamedTuple):
    name: str
    version: str

    @property
    def stem(self) -> str:
        return f"{self.name}-{self.version}"

    @property
    def tarball(self) -> str:
        return f"{self.stem}.tar.gz"

    @property
    def wheel(self) -> str:
        return f"{package_of(self.name)}-{self.version}-py3-none-any.whl"

    @property
    def sources(self) -> str:
        return f"{self.stem}.sources.zip"

    @property
    def statement(self) -> str:
        return f"{self.stem}.intoto.json"

    @property
    def envelope(self) -> str:
        return f"{self.stem}.dsse.json"

    @property
    def archives(self) -> list[str]:
        return [self.tarball, self.wheel, self.sources]
