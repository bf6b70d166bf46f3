"""A second process, for pure Python that would otherwise wait for the first one's interpreter lock.

It only ever saves time. Whatever it fails to do, its caller does for itself, and so meets any fault first-hand.
"""

import gc
import os
import pickle
import pkgutil
import shutil
import subprocess
import sys
import tempfile
import threading
from contextlib import suppress
from queue import SimpleQueue
from typing import Any

# A new interpreter, with the same libraries. It neither runs the caller's script again nor forks its threads.
PROGRAM = "import sys; sys.path[:] = sys.argv[2:]; from validator.worker import serve; serve(sys.argv[1])"

_inbox: SimpleQueue[bytes] = SimpleQueue()  # in the worker: what it has been sent


class Worker:
    """Makes one call. It lives for as long as the pipe to it is open, so it ends however its caller does.

    Functions are named as `module:name`, so that the caller need not import them.
    """

    def __init__(self, warm_up: str) -> None:
        """`warm_up` is a function to run at once."""
        self._process = subprocess.Popen(
            [sys.executable, "-c", PROGRAM, warm_up, *sys.path],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
            start_new_session=True,  # out of reach of the terminal's signals, so that it can tidy up
        )
        assert self._process.stdin and self._process.stdout
        self._requests, self._answers = self._process.stdin, self._process.stdout

    def start(self, function: str, *arguments: object) -> None:
        self.send((function, arguments))

    def send(self, value: object) -> None:
        """Gives the value to `receive`, in the worker."""
        with suppress(OSError):  # it has died, as `result` will say
            pickle.dump(pickle.dumps(value), self._requests)
            self._requests.flush()

    def result(self) -> Any:
        """What the call returned, or None if it failed. The worker then ends."""
        try:
            return None if self._answers.closed else pickle.load(self._answers)
        except (EOFError, pickle.UnpicklingError):
            return None

    def close(self) -> None:
        with suppress(OSError):
            self._requests.close()
        self._answers.close()
        self._process.wait()


def receive() -> Any:
    """In the worker: waits for the next value that is sent."""
    return pickle.loads(_inbox.get())


def serve(warm_up: str) -> None:
    """The worker's whole life."""
    gc.disable()  # it is short
    requests = os.fdopen(os.dup(0), "rb")
    answers = os.fdopen(os.dup(1), "wb")
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)  # on Windows, loading a library waits for any read of standard input
    os.dup2(2, 1)  # what a library prints must not pass for an answer
    tempfile.tempdir = scratch = tempfile.mkdtemp(prefix="validator-")

    def end() -> None:
        shutil.rmtree(scratch, ignore_errors=True)
        os._exit(0)

    def listen() -> None:
        try:
            while True:
                _inbox.put(pickle.load(requests))
        finally:
            end()

    try:
        threading.Thread(target=listen, daemon=True).start()
        pkgutil.resolve_name(warm_up)()
        function, arguments = receive()
        pickle.dump(pkgutil.resolve_name(function)(*arguments), answers)
        answers.flush()
    finally:
        end()
