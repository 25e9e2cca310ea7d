"""Reads objects through the git command line, from a folder or from a server."""

import os
import re
import shutil
import subprocess
from collections.abc import Iterable, Iterator
from itertools import zip_longest
from pathlib import Path

from benchpin.errors import BenchpinError, debug, some
from benchpin.params.model import SHA256_FIX, SHA256_REPOSITORY
from benchpin.readers.limits import check_size
from benchpin.sources.network import (
    NoConnection,
    SourceError,
    cut_off,
    http_error,
    proxy_error,
    proxy_refusal,
    retrying,
    run_watched,
    silence_timeout,
    stall_timeout,
    unreadable_certificates,
    untrusted_certificate,
)

# Set inside a git hook, these would point every command at the user's repository.
_REPOSITORY_VARIABLES = ("GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_OBJECT_DIRECTORY", "GIT_COMMON_DIR")
_OLDEST_GIT = (2, 31)  # It first took configuration from the environment.
_ANY_DEPTH = "--depth=2147483647"  # With no depth, git refuses a server that is shallow itself.
# Git has one exit status for all of these, so only its text tells them apart.
_REFUSED = r"Could not resolve|Failed to connect|Couldn't connect|Connection refused|unable to connect|unreachable"
_REFUSED += r"|Can't complete SOCKS|cannot complete SOCKS"
_CUT_OFF = r"RPC failed|early EOF|hung up|unexpected disconnect|transfer closed|Empty reply|reset by peer|curl \d+"
_CUT_OFF += r"|timed out|Recv failure|Send failure|TLS|SSL|gnutls|HTTP/2|Connection closed|CONNECT aborted"
_NO_CERTIFICATES = r"Problem with the SSL CA cert|error setting certificate|error adding trust anchors"
_MISSING = r"not our ref|unadvertised object|couldn't find remote ref|no such remote ref|bad object|did not send all"


def git_environment() -> dict[str, str]:
    """Returns the environment in which git speaks English, asks nothing and ignores an enclosing repository."""
    if shutil.which("git") is None:
        raise BenchpinError("git is not on PATH", fix="install git 2.31 or later")
    inherited = {name: value for name, value in os.environ.items() if name not in _REPOSITORY_VARIABLES}
    return inherited | {"LC_ALL": "C", "GIT_TERMINAL_PROMPT": "0", "GIT_NO_REPLACE_OBJECTS": "1"}


class Repository:
    """A repository in a folder. Only its objects are read, never its work tree."""

    def __init__(self, folder: Path) -> None:
        self.where = str(folder)
        self.git_dir = folder / ".git" if (folder / ".git").exists() else folder

    def refs(self, timeout: float | None = None, *, only_head: bool = False) -> dict[str, str]:
        """Returns the id that each ref names. The options matter only for a server."""
        return self._parse_refs(self._local("show-ref", "--head", "--dereference", ok_codes=(0, 1)))

    def read(self, kind: str, wanted: dict[str, str]) -> Iterator[tuple[str, bytes]]:
        """Yields the objects with these ids. `wanted` maps each id to what errors call it."""
        request = _one_per_line(wanted)
        answers = self._local("cat-file", "--batch-check", stdin=request, ok_codes=(0, 128)).decode().splitlines()
        sizes = []
        for name, answer in zip_longest(wanted.values(), answers, fillvalue=""):
            if len(answer.split()) != 3:
                raise self._missing(name)
            _, actual_kind, size = answer.split()
            if actual_kind != kind:
                fix = "run `benchpin pin SOURCE REF`, which follows a tag to its commit"
                raise SourceError(f"{name} is a {actual_kind}, not a {kind}", file=self.where, fix=fix)
            check_size(int(size), name)
            sizes.append(int(size))
        output = self._local("cat-file", "--batch", stdin=request)
        position = 0
        for oid, length in zip(wanted, sizes, strict=True):  # Each is a line of header, its bytes and a line break.
            start = output.index(b"\n", position) + 1
            yield oid, output[start : start + length]
            position = start + length + 1

    def parents(self, commits: Iterable[str]) -> dict[str, list[str]]:
        """Returns the parents of these commits and of their ancestors, as far as the repository holds them."""
        log = self._local("rev-list", "--header", "--ignore-missing", "--stdin", stdin=_one_per_line(commits))
        headers = (entry.partition("\n\n")[0] for entry in log.decode(errors="replace").split("\0") if entry)
        return {header[:40]: re.findall(r"(?m)^parent (\w{40})$", header) for header in headers}

    def _missing(self, name: str) -> SourceError:
        fix = "fetch it into this repository or mirror, or move the pin with `benchpin pin SOURCE REF`"
        return SourceError(f"the repository does not hold {name}", file=self.where, fix=fix)

    def _parse_refs(self, output: bytes) -> dict[str, str]:
        found = re.findall(r"(?m)^([0-9a-f]{40,64})\s(.+)$", output.decode(errors="replace"))
        if any(len(oid) > 40 for oid, _ in found):
            raise SourceError(SHA256_REPOSITORY, file=self.where, fix=SHA256_FIX)
        return {name: oid for oid, name in found}

    def _local(self, *arguments: str, stdin: bytes = b"", ok_codes: tuple[int, ...] = (0,)) -> bytes:
        # With no protocol allowed, a partial clone cannot fetch behind our back.
        env = git_environment() | {"GIT_ALLOW_PROTOCOL": "", "GIT_NO_LAZY_FETCH": "1"}
        command = ["git", f"--git-dir={self.git_dir}", *arguments]
        debug(*command)
        done = subprocess.run(command, input=stdin, env=env, capture_output=True, check=False)
        if b"not a git repository" in done.stderr:
            fix = "check the source's url or checkout, or fill the mirror with `benchpin mirror DIR`"
            raise SourceError("there is no git repository here", file=self.where, fix=fix)
        if done.returncode not in ok_codes:
            raise SourceError(_error_line(done.stderr), file=self.where, fix="repair the repository (`git fsck`)")
        return done.stdout


class RemoteRepository(Repository):
    """A repository on a server. Each object is first fetched into a shallow, blobless scratch repository."""

    def __init__(self, url: str, commit: str, scratch: Path, config: dict[str, str] | None = None) -> None:
        super().__init__(scratch)
        self.where = url
        self._commit = commit
        self._fetched = False
        self._config = {
            "remote.origin.url": url,
            "remote.origin.promisor": "true",
            "remote.origin.partialCloneFilter": "blob:none",
            "fetch.negotiationAlgorithm": "noop",
            "fetch.unpackLimit": "1",
            "maintenance.auto": "false",
            "gc.auto": "0",
            **(config or {}),
        }

    def refs(self, timeout: float | None = None, *, only_head: bool = False) -> dict[str, str]:
        """Lists the tags and branches, or only HEAD. With a timeout of its own, it is tried just once."""
        command = ["ls-remote", "origin", "HEAD"] if only_head else ["ls-remote", "--tags", "--heads", "origin"]
        if timeout:
            return self._parse_refs(self._remote(command, {}, timeout))
        return self._parse_refs(retrying(self.where, lambda: self._remote(command, {}, silence_timeout())))

    def read(self, kind: str, wanted: dict[str, str]) -> Iterator[tuple[str, bytes]]:
        if kind == "blob":
            self._fetch(wanted)
        elif not self._fetched:
            self._fetch({self._commit: f"commit {self._commit}"}, "--depth=1")
            self._fetched = True
        return super().read(kind, wanted)

    def parents(self, commits: Iterable[str]) -> dict[str, list[str]]:
        wanted = {commit: f"commit {commit}" for commit in commits}
        self._fetch(wanted, _ANY_DEPTH, leave_out="tree:0")
        return super().parents(wanted)

    def _fetch(self, wanted: dict[str, str], *options: str, leave_out: str = "blob:none") -> None:
        command = [
            "fetch",
            "--no-tags",
            "--no-write-fetch-head",
            f"--filter={leave_out}",
            *options,
            "--stdin",
            "origin",
        ]
        retrying(self.where, lambda: self._remote(command, wanted, stall_timeout()))

    def _remote(self, arguments: list[str], wanted: dict[str, str], timeout: float) -> bytes:
        env = git_environment()
        if not self.git_dir.exists():
            _check_version(env)
            self.git_dir.mkdir(parents=True)
            self._local("init", "--quiet", "--bare", "--template=", "--object-format=sha1")
        for lock in self.git_dir.rglob("*.lock"):  # A try that timed out was killed, and left these.
            lock.unlink()
        # In the environment, a token is neither on disk nor in the list of processes.
        inherited = int(env.get("GIT_CONFIG_COUNT") or 0)
        for number, (key, value) in enumerate(self._config.items(), inherited):
            env |= {f"GIT_CONFIG_KEY_{number}": key, f"GIT_CONFIG_VALUE_{number}": value}
            env["GIT_CONFIG_COUNT"] = str(number + 1)
        # Only the trace of the headers shows the status and Retry-After. Git redacts credentials in it.
        trace = self.git_dir / "trace"
        trace.write_bytes(b"")
        env |= {"GIT_TRACE_CURL": str(trace), "GIT_TRACE_CURL_NO_DATA": "1", "GIT_TRACE_REDACT": "1"}
        command = ["git", f"--git-dir={self.git_dir}", *arguments]
        done = run_watched(command, env, self.git_dir, self.where, timeout, _one_per_line(wanted))
        if done.returncode:
            raise self._failure(done.stderr, trace.read_text(errors="replace"), wanted)
        return done.stdout

    def _failure(self, stderr: bytes, trace: str, wanted: dict[str, str]) -> SourceError:
        said = stderr.decode(errors="replace")
        # The last answer counts. Those before it were redirects, or a proxy's.
        _, _, answer = trace.rpartition("Recv header: HTTP/")
        status = re.match(r"[\d.]+ ([45]\d\d)", answer)
        if status:
            is_the_proxys = "Send header: CONNECT " in trace and "Send header: GET " not in trace
            headers = dict(re.findall(r"Recv header: ([\w-]+): (.+)", answer))
            return (proxy_error if is_the_proxys else http_error)(self.where, int(status[1]), headers)
        if "mismatched algorithms" in said:
            return SourceError(SHA256_REPOSITORY, file=self.where, fix=SHA256_FIX)
        if re.search(_NO_CERTIFICATES, said):
            return unreadable_certificates(self.where, "GIT_SSL_CAINFO or git's http.sslCAInfo")
        if "certificate" in said:
            return untrusted_certificate(self.where)
        if wanted and re.search(_MISSING, said):
            named = [name for oid, name in wanted.items() if oid in said]
            return self._missing(some(named or wanted.values()))
        # The URL may hold any of the words that are looked for.
        said = said.replace(self.where, "")
        if re.search(_REFUSED, said):
            return NoConnection(self.where)
        if re.search(_CUT_OFF, said):
            return cut_off(self.where, _error_line(stderr))
        if re.search("SOCKS|proxy", said):
            return proxy_refusal(self.where, _error_line(stderr))
        return SourceError(_error_line(stderr), file=self.where, fix="check that `git ls-remote` can read this URL")


def resolve(refs: dict[str, str], ref: str) -> str | None:
    """Returns the commit that a tag or branch names. An annotated tag is followed."""
    names = (f"refs/tags/{ref}", f"refs/heads/{ref}", f"refs/remotes/origin/{ref}", ref)
    return next((refs.get(f"{name}^{{}}") or refs[name] for name in names if name in refs), None)


def _one_per_line(oids: Iterable[str]) -> bytes:
    return "".join(f"{oid}\n" for oid in oids).encode()


def _check_version(env: dict[str, str]) -> None:
    said = subprocess.run(["git", "--version"], env=env, capture_output=True, text=True, check=False).stdout
    found = re.search(r"(\d+)\.(\d+)[.\d]*", said)
    if found and (int(found[1]), int(found[2])) < _OLDEST_GIT:
        raise BenchpinError(f"git {found[0]} is too old to fetch single files", fix="install git 2.31 or later")


def _error_line(stderr: bytes) -> str:
    lines = stderr.decode(errors="replace").strip().splitlines() or ["git failed"]
    return next((line for line in lines if line.startswith(("fatal:", "error:"))), lines[-1])
