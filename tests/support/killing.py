"""Runs a command in a process that is killed just before its nth change to the disk."""

import multiprocessing
import os
import signal
import sys

from benchpin.cli import main

_CONTEXT = multiprocessing.get_context("forkserver")
_CONTEXT.set_forkserver_preload(["benchpin.stages.publish", "benchpin.stages.release", "benchpin.exports.nemo.export"])
_CHANGES = ("os.rename", "os.remove", "os.rmdir", "os.mkdir")


def _child(arguments, cwd, env, point):
    os.environ.update(env)
    os.chdir(cwd)
    sys.stdout = open(os.devnull, "w")  # noqa: PTH123, SIM115
    left = [point]

    def count(event, details):
        if event in _CHANGES or (event == "open" and "w" in str(details[1])):
            left[0] -= 1
            if left[0] < 0:
                os.kill(os.getpid(), signal.SIGKILL)

    sys.dont_write_bytecode = True
    sys.addaudithook(count)
    main(arguments)


def was_killed(arguments, cwd, point):
    """False once the point lies past the command's end."""
    process = _CONTEXT.Process(target=_child, args=([str(word) for word in arguments], cwd, dict(os.environ), point))
    process.start()
    process.join()
    assert process.exitcode in (0, -signal.SIGKILL)
    return process.exitcode != 0
