"""The bin editor in the browser, which needs the extra `ui`."""

import secrets
import socket
import threading
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

from binrules.errors import BinrulesError, import_extra
from binrules.files import PathLike, is_path
from binrules.public import public

__all__ = ["serve"]


@dataclass(frozen=True, repr=False)
class Server:
    """A running editor. Its `url` holds the token, so whoever has it can change the spec."""

    url: str
    _thread: threading.Thread
    _ask_to_stop: Callable[[], None]

    def wait(self) -> None:
        """Block until the editor is stopped."""
        self._thread.join()

    def stop(self) -> None:
        """Stop the editor. Unsaved edits stay beside the spec."""
        self._ask_to_stop()
        self.wait()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.stop()

    def __repr__(self) -> str:
        return f"<The bin editor at {self.url}>"


@public
def serve(
    path: PathLike,
    data: Any,
    target: str | None = None,
    *,
    event: Any = None,
    non_event: Any = None,
    weight: str | None = None,
    test: Any = None,
    rejects: Any = None,
    port: int = 0,
) -> Server:
    """Count the data, and start the editor in the background.

    The result has the editor's `url`, and can `stop` it or `wait` for it.

    Args:
        path: The spec's path. Saving in the editor rewrites this file.
        data: A frame, a file's path, a DataFile or a DatabaseTable.
        target: The column of labels. By default, the fit's.
        event: The label or labels that mean bad. By default, the fit's.
        non_event: The label or labels that mean good. By default, the fit's.
        weight: The column of weights. By default, the fit's.
        test: Holdout data, in any form that `data` takes.
        rejects: The table of rejects, if the fit had one.
        port: The port on 127.0.0.1. By default, any that is free.

    Example:
        >>> from binrules.ui import serve
        >>> with serve("loans.json", "loans.csv") as editor:
        ...     editor.url.startswith("http://127.0.0.1:")
        True
    """
    uvicorn, _ = import_extra("uvicorn", "ui"), import_extra("starlette", "ui")
    from binrules.ui.operations import Rows
    from binrules.ui.pages import Pages
    from binrules.ui.server import Worker, application
    from binrules.ui.workbench import Workbench

    if not is_path(path):
        raise BinrulesError("The editor saves to a file, so give the spec's path.")
    if not all(isinstance(each, str | None) for each in (target, weight)):
        raise BinrulesError("The editor takes the target and the weight as column names.")
    roles = {"target": target, "event": event, "non_event": non_event, "weight": weight}
    rows = Rows(data, test, rejects, {key: each for key, each in roles.items() if each is not None})
    try:
        listener = socket.create_server(("127.0.0.1", port))
    except (OSError, OverflowError) as error:
        raise BinrulesError(f"Can't listen on port {port}: {error}. Choose another.") from None
    # Without this, each answer to a drag would wait 40 ms for an acknowledgement.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    worker, token = Worker(), secrets.token_hex(20)
    try:
        pages = Pages(worker.call(lambda: Workbench(Path(path), rows)))
    except BaseException:
        listener.close()
        raise
    app = application(pages, worker, token)
    settings = {"log_config": None, "access_log": False, "lifespan": "off", "ws": "none"}
    server = uvicorn.Server(uvicorn.Config(app, **settings))

    def run() -> None:
        server.run([listener])
        worker.close()

    url = f"http://127.0.0.1:{listener.getsockname()[1]}/{token}/"
    thread = threading.Thread(target=run, daemon=True)
    thread.start()
    return Server(url, thread, lambda: setattr(server, "should_exit", True))
