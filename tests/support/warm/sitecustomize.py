"""Hands a `benchpin` or `dvc` that is starting to the tests' fork server, which has made their imports already.

Python runs this file first, since its folder is on the PYTHONPATH. The command is still a process of its own, with
its own arguments, folder, variables and streams. One that would start in any other way than the server did is left
alone, and so is every command once BENCHPIN_TEST_COLD is set.
"""

import _socket
import marshal
import os
import sys

SERVER = "BENCHPIN_TEST_FORK_SERVER"
PROGRAMS = ("benchpin", "dvc")
# Python or the imports have read these by the time that the server forks.
_READ_AT_THE_START = ("PYTHON", "PYDANTIC_", "LC_", "LANG", "TZ", "HOME")


def how_it_started():
    import resource

    variables = {name: value for name, value in os.environ.items() if name.startswith(_READ_AT_THE_START)}
    variables.pop("PYDANTIC_DISABLE_PLUGINS", None)  # benchpin sets it for itself.
    del variables["PYTHONPATH"]  # The server looks at what is in its folders.
    limits = [resource.getrlimit(each) for each in (resource.RLIMIT_AS, resource.RLIMIT_FSIZE, resource.RLIMIT_NOFILE)]
    return [sys.prefix, variables, limits, os.getpgrp(), os.readlink("/proc/self/ns/mnt")]  # noqa: PTH115


def command_line():
    match sys.orig_argv[1:]:
        case ["-P", "-m", program, *arguments] if program in PROGRAMS:
            return [program, *arguments]
        case [path, *arguments] if path in (f"{sys.prefix}/bin/{program}" for program in PROGRAMS):
            return [path.rpartition("/")[2], *arguments]
    return None


def hand_over(command):
    connection = _socket.socket(_socket.AF_UNIX, _socket.SOCK_SEQPACKET)
    connection.connect(f"\0{os.environ[SERVER]}")
    umask = os.umask(0)
    os.umask(umask)
    request = marshal.dumps([how_it_started(), command, os.getcwd(), dict(os.environ), umask])  # noqa: PTH109
    streams = b"".join(number.to_bytes(4, sys.byteorder) for number in range(3))
    connection.sendmsg([request], [(_socket.SOL_SOCKET, _socket.SCM_RIGHTS, streams)])
    status = marshal.loads(connection.recv(100))
    connection.close()
    if status is not None:
        if status < 0:
            os.kill(os.getpid(), -status)
        os._exit(status)


if SERVER in os.environ and not os.environ.get("BENCHPIN_TEST_COLD") and (asked := command_line()):
    hand_over(asked)
