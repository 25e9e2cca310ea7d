"""data/fixtures/ and data/scenarios/ -> data/dist/"""

from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from benchpin.disk import write_file
from benchpin.errors import Mismatch
from benchpin.release.attestation import CHECKSUMS, render_checksums, render_statement, statement_name
from benchpin.release.contents import Release
from benchpin.release.croissant import CROISSANT, render_croissant
from benchpin.release.packing import pack_tarball, pack_wheel, tarball_name, wheel_members, wheel_name
from benchpin.release.verify import verify
from benchpin.scaffolds.package import package_code
from benchpin.stages.document import documented
from benchpin.stages.scaffold import scaffolded
from benchpin.workspace import Workspace


def publish(workspace: Workspace) -> list[Path]:
    """Nothing is written unless it passes `verify`."""
    manifest, tree = documented(workspace)
    version, code = manifest.version, package_code(scaffolded(workspace))
    release = Release.of(wheel_members(version, tree.files, code), "the new release")
    with ThreadPoolExecutor() as pool:  # zlib lets other threads run.
        tarball, wheel = (
            pool.submit(pack_tarball, version, tree.files),
            pool.submit(pack_wheel, version, tree.files, code),
        )
        for file, message in verify(release).problems:
            raise Mismatch(message, file=file, fix="run `dvc repro --force`")
    archives = {tarball_name(version): tarball.result(), wheel_name(version): wheel.result()}
    files = {
        **archives,
        statement_name(version): render_statement(manifest, release.digest, archives),
        CROISSANT: render_croissant(manifest, tarball.result()),
    }
    for name, data in (files | {CHECKSUMS: render_checksums(files)}).items():
        write_file(workspace.dist / name, data)
    return [workspace.dist / name for name in archives]
