"""A git server and a stand-in hub on loopback, over a folder of bare repositories, with faults on demand."""

import hashlib
import json
import os
import re
import socket
import ssl
import subprocess
import threading
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qs, unquote, urlsplit

from benchpin.sources.git_objects import lfs_content_id, lfs_path


def closed_port():
    """A socket of our own that holds a port and refuses connections to it."""
    holder = socket.socket()
    holder.bind(("127.0.0.1", 0))
    return holder


def self_signed(openssl, folder):
    """Returns one file with a key and a certificate for loopback."""
    pem = folder / "server.pem"
    names = ["-subj", "/CN=tests", "-addext", "subjectAltName=IP:127.0.0.1"]
    command = [openssl, "req", "-x509", "-newkey", "rsa:2048", "-nodes", *names, "-keyout", pem, "-out", pem]
    subprocess.run(command, check=True, capture_output=True)
    return pem


class Server(ThreadingHTTPServer):
    def __init__(self, root, certificate=None, port=0, listens=True):
        """One that does not listen holds its port, and refuses connections until `start` is called."""
        super().__init__(("127.0.0.1", port), _Handler, bind_and_activate=False)
        self.server_bind()
        self.listens = listens
        self.root, self.url = root, f"http://127.0.0.1:{self.server_port}"
        if certificate:
            context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
            context.load_cert_chain(certificate)
            self.socket, self.url = (
                context.wrap_socket(self.socket, server_side=True),
                self.url.replace("http", "https"),
            )
        self.requests = []
        self.logins = []
        self.faults = []
        self.has_hub, self.hub_has_git = True, False
        self.page_size = 1000
        self.authorization, self.refuses_tokens = None, False
        self.stopping = threading.Event()

    def __enter__(self):
        if self.listens:
            self.start()
        return self

    def start(self):
        self.server_activate()
        threading.Thread(target=self.serve_forever, args=(0.02,), daemon=True).start()

    def __exit__(self, *_):
        self.stopping.set()
        self.shutdown()
        self.server_close()

    def handle_error(self, request, client_address):
        """A client that hangs up is part of the tests."""

    def fail(self, pattern, fault, times=10**6, seconds=None, text="", **headers):
        """Sets a fault for the requests that match the pattern: so many, or for so long from the first of them.

        A fault is a status; `hang` or `drop` before the answer; `stall` or `cut` half-way; `alter` or `redirect`.
        """
        self.faults.append(
            {"pattern": pattern, "fault": fault, "times": times, "seconds": seconds, "text": text, "headers": headers}
        )

    def fault_for(self, request):
        for rule in self.faults:
            if rule["times"] and re.search(rule["pattern"], request):
                lasted = time.monotonic() - rule.setdefault("since", time.monotonic())
                if rule["seconds"] is None or lasted < rule["seconds"]:
                    rule["times"] -= 1
                    return rule
        return {}


class _Handler(BaseHTTPRequestHandler):
    def log_message(self, *_):
        pass

    def do_GET(self):
        body = self.rfile.read(int(self.headers.get("Content-Length") or 0))
        request = f"{self.command} {self.path} {body.decode(errors='replace')}"
        self.server.requests.append(request)
        self.server.logins.append(self.headers.get("Authorization", ""))
        is_redirected = self.path.startswith("/moved/")
        self.path = self.path.removeprefix("/moved")
        rule = self.server.fault_for(request)
        fault = rule.get("fault")
        given, wanted = self.headers.get("Authorization"), self.server.authorization
        if (wanted and given != wanted) or (given and self.server.refuses_tokens):
            answer = 401, {"WWW-Authenticate": 'Basic realm="tests"'}, b""
        elif fault == "hang":
            self.server.stopping.wait(60)
            return
        elif fault == "drop":
            return
        elif fault == "redirect" and not is_redirected:
            answer = 307, {"Location": f"/moved{self.path}"}, b""
        elif isinstance(fault, int):
            headers = {name.replace("_", "-"): value for name, value in rule["headers"].items()}
            answer = fault, headers, rule["text"].encode()
        else:
            answer = self._answer(body)
        status, headers, content = answer
        self.send_response(status)
        for name, value in {**headers, "Content-Length": len(content)}.items():
            self.send_header(name, str(value))
        self.end_headers()
        if fault == "alter":
            content = content.replace(b"0.3", b"0.4").replace(b"Sample", b"Simple")
        if self.command != "HEAD":
            self.wfile.write(content[: len(content) // 2] if fault in ("cut", "stall") else content)
        if fault == "stall":
            self.server.stopping.wait(60)

    do_HEAD = do_POST = do_GET

    def _answer(self, body):
        url = urlsplit(self.path)
        path = unquote(url.path)
        hub = re.fullmatch(
            r"(.*?)(?:/api)?(/datasets/[^/]+/[^/]+)/(resolve|revision|tree|commits)/([^/]+)/?(.*)", path
        )
        if (refs := re.fullmatch(r"(.*?)/api(/datasets/[^/]+/[^/]+)/refs", path)) and self.server.has_hub:
            return self._hub_tags((refs[1] + refs[2])[1:])
        if hub and self.server.has_hub:
            return self._hub((hub[1] + hub[2])[1:], *hub.groups()[2:], parse_qs(url.query))
        if re.search("/(info/refs|git-upload-pack)$", path) and (self.server.hub_has_git or "/datasets/" not in path):
            return self._git(path, url.query, body)
        file = self.server.root / path.lstrip("/")
        return (200, {}, file.read_bytes()) if file.is_file() else (404, {}, b"")

    def _git(self, path, query, body):
        env = {
            **os.environ,
            "GIT_PROJECT_ROOT": str(self.server.root),
            "GIT_HTTP_EXPORT_ALL": "1",
            "GIT_PROTOCOL": self.headers.get("Git-Protocol", ""),
            "HTTP_CONTENT_ENCODING": self.headers.get("Content-Encoding", ""),
            "CONTENT_TYPE": self.headers.get("Content-Type", ""),
            "REQUEST_METHOD": self.command,
            "PATH_INFO": path,
            "QUERY_STRING": query,
        }
        command = [
            "git",
            "-c",
            "uploadpack.allowFilter=true",
            "-c",
            "uploadpack.allowAnySHA1InWant=true",
            "http-backend",
        ]
        head, _, content = subprocess.run(command, input=body, env=env, capture_output=True).stdout.partition(
            b"\r\n\r\n"
        )
        headers = dict(line.split(": ", 1) for line in head.decode().splitlines())
        return int(headers.pop("Status", "200").split()[0]), headers, content

    def _hub_tags(self, repo):
        command = ["git", f"--git-dir={self.server.root / repo}", "show-ref", "--tags"]
        rows = [line.split() for line in subprocess.run(command, capture_output=True, text=True).stdout.splitlines()]
        tags = [{"name": ref.removeprefix("refs/tags/"), "ref": ref, "targetCommit": oid} for oid, ref in rows]
        return _json({"branches": [], "converts": [], "tags": tags})

    def _hub(self, repo, route, revision, path, query):
        folder = self.server.root / repo

        def git(*arguments):
            return subprocess.run(["git", f"--git-dir={folder}", *arguments], capture_output=True).stdout

        commit = git("rev-parse", "--verify", "--quiet", f"{revision}^{{commit}}").decode().strip()
        if not commit:
            return 404, {"X-Error-Code": "RevisionNotFound"}, b""
        if route == "commits":
            return _json([{"id": each} for each in git("rev-list", commit).decode().split()])
        rows = [line.split(None, 4) for line in git("ls-tree", "-rtl", commit).decode().splitlines()]
        entries = {
            name: {
                "type": "file" if kind == "blob" else "directory",
                "path": name,
                "oid": oid,
                "size": int(size.strip("-") or 0),
            }
            for _, kind, oid, size, name in rows
        }
        if route == "revision":
            siblings = [{"rfilename": name} for name, entry in entries.items() if entry["type"] == "file"]
            return _json({"id": repo.partition("datasets/")[2], "sha": commit, "siblings": siblings})
        if path and path not in entries:
            return 404, {"X-Error-Code": "EntryNotFound", "X-Repo-Commit": commit}, b""
        if route == "resolve":
            data = git("cat-file", "blob", entries[path]["oid"])
            data = (folder / lfs_path(lfs_content_id(data))).read_bytes() if lfs_content_id(data) else data
            return 200, {"X-Repo-Commit": commit, "ETag": f'"{hashlib.sha256(data).hexdigest()}"'}, data
        recursive = query.get("recursive", [""])[0].lower() == "true"
        listed = [
            entry
            for name, entry in entries.items()
            if name.rpartition("/")[0] == path or (recursive and name.startswith(f"{path}/".lstrip("/")))
        ]
        start = int(query.get("cursor", [0])[0])
        end = start + self.server.page_size
        following = f"{self.server.url}{urlsplit(self.path).path}?recursive={recursive}&cursor={end}"
        return _json(listed[start:end], {"Link": f'<{following}>; rel="next"'} if end < len(listed) else {})


def _json(value, headers=None):
    return 200, {"Content-Type": "application/json", **(headers or {})}, json.dumps(value).encode()
