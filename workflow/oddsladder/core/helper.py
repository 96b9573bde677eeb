"""A second process, which loads the libraries that are slow to import while this one fits the models."""

import pickle
import subprocess
import sys
import threading
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from functools import partial
from importlib import import_module
from typing import Any, TypeVar, cast

from oddsladder.core.cache import remembered
from oddsladder.core.process import prepare

Value = TypeVar("Value")


class Helper:
    """Until it is started, calls are made here."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._process: subprocess.Popen[bytes] | None = None
        self._queue = ThreadPoolExecutor(1)

    def start(self, *modules: str) -> None:
        if self._process:
            return
        command = [sys.executable, "-P", "-m", __name__, *modules]
        self._process = subprocess.Popen(
            command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL
        )

    def call(self, function: Callable[..., Value], *arguments: Any) -> Value:
        if self._process and self._process.stdin and self._process.stdout:
            # If the process has failed, calling here either works or shows why.
            with self._lock, suppress(OSError, EOFError, pickle.UnpicklingError):
                self._process.stdin.write(pickle.dumps((function, arguments)))
                self._process.stdin.flush()
                return cast(Value, pickle.load(self._process.stdout))
        return function(*arguments)

    def later(self, function: Callable[..., Value], *arguments: Any) -> Callable[[], Value]:
        """What to call for the value. The process works on it meanwhile."""
        if self._process:
            return self._queue.submit(self.call, function, *arguments).result
        return partial(function, *arguments)

    def close(self) -> None:
        if self._process:
            self._queue.shutdown(cancel_futures=True)
            self._queue = ThreadPoolExecutor(1)
            self._process.kill()
            self._process.communicate()
            self._process = None


@remembered()
def helper() -> Helper:
    return Helper()


def _serve(modules: list[str]) -> None:
    """Until its input is closed, as it is when the run ends or is killed."""
    for module in modules:
        import_module(module)
    with suppress(EOFError):
        while True:
            function, arguments = pickle.load(sys.stdin.buffer)
            sys.stdout.buffer.write(pickle.dumps(function(*arguments)))
            sys.stdout.buffer.flush()


if __name__ == "__main__":
    prepare()
    _serve(sys.argv[1:])
