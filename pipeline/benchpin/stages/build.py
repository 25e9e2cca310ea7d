"""data/upstream/<domain>/ -> data/fixtures/<domain>/ and data/receipts/<domain>.json"""

import hashlib
from collections.abc import Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path

from benchpin.build.domain import build_domain
from benchpin.build.mapping import Reader
from benchpin.build.records import BuildRecord, PullRecord
from benchpin.build.routes import offering_other_route
from benchpin.disk import remove, under, write_file, write_folder
from benchpin.errors import Mismatch
from benchpin.workspace import Workspace
from benchpin.workspace.freshness import read_output
from benchpin.workspace.outputs import read_pull
from benchpin.workspace.recording import check_fields_after_a_move


def build(workspace: Workspace, domain: str) -> BuildRecord:
    plan = workspace.plan_to_run(domain)
    pulled = read_pull(workspace, plan)
    with _checked_reader(workspace.upstream / domain, pulled) as read, offering_other_route(workspace.params, domain):
        built, files = build_domain(plan, pulled, read)
    check_fields_after_a_move(workspace, plan, built)
    remove(workspace.build_record(domain))  # It goes first and comes last, so that it never vouches for other files.
    write_folder(
        workspace.fixtures / domain,
        {name.removeprefix(f"{domain}/"): data for name, data in files.items()},
        [name.removeprefix(f"{domain}/") for name in built.executables],
    )
    write_file(workspace.build_record(domain), built.to_json())
    return built


@contextmanager
def _checked_reader(folder: Path, pulled: PullRecord) -> Iterator[Reader]:
    """Yields a reader of the pulled files. Another core hashes them, and at the end a changed one is an error."""
    inputs = {
        pulled.stored_name(source, path): (f"{source}:{path}", item.sha256)
        for source, items in pulled.inputs.items()
        for path, item in items.items()
    }
    checks: list[Future[None]] = []

    def check(data: bytes, origin: str, sha256: str) -> None:
        if hashlib.sha256(data).hexdigest() != sha256:
            raise Mismatch("it was changed after the pull", file=origin, fix=f"run `benchpin pull {folder.name}`")

    def read(name: str) -> bytes:
        data = read_output(under(folder, name))
        checks.append(pool.submit(check, data, *inputs[name]))
        return data

    with ThreadPoolExecutor(1) as pool:
        try:
            yield read
        finally:  # A changed file is also the cause of any error that the build has met.
            for outcome in checks:
                outcome.result()
