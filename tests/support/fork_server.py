"""Imports benchpin and DVC once, and forks for each command that `warm/sitecustomize.py` hands over.

The tests start some thousands of these commands, and most of a small one's time goes to its imports.
"""

import atexit
import contextlib
import gc
import marshal
import os
import pkgutil
import select
import signal
import socket
import subprocess
import sys
import uuid
from importlib import import_module
from pathlib import Path

PRELOADED = [
    *(f"benchpin.stages.{name}" for name in ("domains", "release", "publish")),
    *(f"benchpin.families.{name}" for name in ("tau2.rules", "eva.rules", "generic.rules")),
    *("benchpin.cli", "benchpin.disk.transaction", "benchpin.sources.origin", "benchpin.workspace.check"),
    *(f"dvc.repo.{name}" for name in ("index", "reproduce", "status", "push", "checkout", "graph", "datasets")),
    *("dvc.cli.parser", "dvc.config_schema", "dvc.dvcfile", "dvc.fs", "dvc.parsing", "dvc.scm", "dvc.stage.run"),
    *("dvc_data.index", "dvc_data.hashfile.checkout", "scmrepo.git", "dulwich.repo", "dulwich.porcelain", "pygit2"),
    *("networkx", "ruamel.yaml", "rich.console", "psutil", "jsonschema", "pyparsing", "configobj"),
]


@contextlib.contextmanager
def running(patch):
    """Serves the processes that start within this block. It takes Linux."""
    patch.setenv("BENCHPIN_TEST_FORK_SERVER", str(uuid.uuid4()))
    patch.setenv("PYTHONPATH", str(Path(__file__).with_name("warm")), prepend=os.pathsep)
    command = [sys.executable, "-P", __file__]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as server:
        assert server.stdout.readline() == b"ready\n"
        yield


def preload():
    os.environ["PYDANTIC_DISABLE_PLUGINS"] = "__all__"
    for name in PRELOADED:
        import_module(name)
    from benchpin.readers.models import Model

    for model in Model.__subclasses__():
        model.model_rebuild()
    gc.freeze()


def next_command():
    """Returns only in a process that is to run a command. The server ends when its input closes."""
    import sitecustomize

    own_start = sitecustomize.how_it_started()
    listener = socket.socket(socket.AF_UNIX, socket.SOCK_SEQPACKET)
    listener.bind(f"\0{os.environ[sitecustomize.SERVER]}")
    listener.listen()
    signal.signal(signal.SIGCHLD, signal.SIG_IGN)
    print("ready", flush=True)
    while sys.stdin not in select.select([listener, sys.stdin], [], [])[0]:
        connection, _ = listener.accept()
        request, streams, _, _ = socket.recv_fds(connection, 1 << 20, 3)
        start, command, folder, environment, umask = marshal.loads(request)
        added = environment["PYTHONPATH"].removesuffix(os.environ["PYTHONPATH"]).split(os.pathsep)
        added = [str(Path(folder, each)) for each in added if each]
        if start != own_start or any(module.name in sys.modules for module in pkgutil.iter_modules(added)):
            connection.send(marshal.dumps(None))
        elif os.fork() == 0:
            listener.close()
            fork_and_report(connection)
            for number, stream in enumerate(streams):
                os.dup2(stream, number)
                os.close(stream)
            os.chdir(folder)
            os.umask(umask)
            sys.path[:0] = added
            os.environ.clear()
            os.environ.update(environment)
            return command
        connection.close()
        for stream in streams:
            os.close(stream)
    sys.exit()


def fork_and_report(connection):
    """Returns in the child. The parent sends its exit status, or kills it if the caller has gone."""
    signal.signal(signal.SIGCHLD, signal.SIG_DFL)
    if (child := os.fork()) == 0:
        connection.close()
        return
    if connection in select.select([connection, os.pidfd_open(child)], [], [])[0]:
        os.kill(child, signal.SIGKILL)
    else:
        connection.send(marshal.dumps(os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])))
    os._exit(0)


def run_to_its_end(main):
    """Returns the exit status. Python would also take every module apart, which is slower than most commands."""
    try:
        status = main()
    except SystemExit as end:
        status = end.code
    atexit._run_exitfuncs()
    sys.stdout.flush()
    sys.stderr.flush()
    return status or 0


if __name__ == "__main__":
    preload()
    sys.argv = next_command()
    os._exit(run_to_its_end(import_module(f"{sys.argv[0]}.cli").main))
