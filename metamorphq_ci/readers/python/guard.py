"""Keeps a module with no spec from changing anything. It stops accidents, not attacks."""

import os
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any, NoReturn

_WRITING = os.O_WRONLY | os.O_RDWR | os.O_APPEND | os.O_CREAT | os.O_TRUNC
_EVENTS = {
    "use the network": "socket.connect socket.sendto socket.sendmsg socket.getaddrinfo "
    "socket.gethostbyname socket.gethostbyaddr socket.getnameinfo",
    "start a process": "subprocess.Popen os.system os.exec os.fork os.forkpty os.spawn "
    "os.posix_spawn os.startfile _winapi.CreateProcess webbrowser.open",
    "signal a process": "os.kill os.killpg",
    "change a file": "os.remove os.rename os.rmdir os.link os.symlink os.truncate os.chmod "
    "os.chown os.utime os.setxattr os.removexattr shutil.rmtree _winapi.CopyFile2",
}
_DEEDS = {event: deed for deed, events in _EVENTS.items() for event in events.split()}


class Guard:
    def __init__(self, refuse: Callable[[str], NoReturn]) -> None:
        self._refuse = refuse
        self._active = False

    def install(self) -> None:
        self._active = True
        sys.addaudithook(self._audit)
        if sys.platform != "win32":
            import _posixsubprocess

            # multiprocessing calls this directly, and it raises no audit event.
            _posixsubprocess.fork_exec = self._audited(_posixsubprocess.fork_exec)

    @contextmanager
    def lifted(self) -> Iterator[None]:
        active, self._active = self._active, False
        try:
            yield
        finally:
            self._active = active

    def _audited(self, start: Callable[..., int]) -> Callable[..., int]:
        def audited(*arguments: Any) -> int:
            self._audit("os.exec", arguments)
            return start(*arguments)

        return audited

    def _audit(self, event: str, arguments: tuple[Any, ...]) -> None:
        if self._active and (deed := _deed(event, arguments)):
            self._refuse(deed)


def _deed(event: str, arguments: tuple[Any, ...]) -> str | None:
    match event, arguments:
        case "open", (path, _, flags) if flags & _WRITING:
            harmless = isinstance(path, int) or os.fsdecode(path) == os.devnull
            return None if harmless else f"write to {os.fsdecode(path)}"
        case "os.mkdir", (path, *_) if not os.path.isdir(path):
            return f"make the folder {os.fsdecode(path)}"
        case "sqlite3.connect", (path,) if path != ":memory:":
            return f"write to {os.fsdecode(path)}"
        # Importing urllib3 binds port 0, to learn whether there is IPv6.
        case "socket.bind", (_, address) if not (isinstance(address, tuple) and address[1] == 0):
            return "use the network"
    return _DEEDS.get(event)
