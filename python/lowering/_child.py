"""Calls a function in a new process, since a runtime that is handed a bad file may end the one that it runs in."""

import os
import pickle
import subprocess
import sys
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any, TypeVar

from ._cleanup import afterwards, scratch_folder
from ._command import UsageError, stop
from ._runtimes import MissingRuntime

Result = TypeVar("Result")


class RuntimeFailure(Exception):
    """The runtime has refused a file or a call, or has crashed."""


def in_child(function: Callable[..., Result], *arguments: Any) -> Result:
    with scratch_folder() as folder:
        (folder / "call").write_bytes(pickle.dumps((function, arguments)))
        command = [sys.executable, "-c", f"import {__name__} as child; child.serve()", str(folder)]
        environment = os.environ | {"PYTHONPATH": os.pathsep.join(sys.path)}
        with (
            subprocess.Popen(
                command, env=environment, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True, errors="replace"
            ) as child,
            afterwards(partial(stop, child)),
        ):
            printed, _ = child.communicate()
        if not (folder / "answer").exists():
            raise RuntimeFailure(
                f"the runtime ended its process with status {child.returncode}: {printed.strip()[-300:]}"
            )
        answer: Result | Exception = pickle.loads((folder / "answer").read_bytes())
    if isinstance(answer, Exception):
        raise answer
    return answer


def serve() -> None:
    folder = Path(sys.argv[1])
    function, arguments = pickle.loads((folder / "call").read_bytes())
    try:
        answer = function(*arguments)
    except (UsageError, MissingRuntime) as error:
        answer = error
    except Exception as error:
        answer = RuntimeFailure(f"the runtime fails: {error}")
    (folder / "answer").write_bytes(pickle.dumps(answer))
