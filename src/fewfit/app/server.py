"""The web server: one loopback socket, and one page in each language."""

import os
import secrets
import signal
import socket
import sys
import webbrowser
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from threading import Thread

from fewfit.app.wording import as_control
from fewfit.messages import LANGUAGES, InputError, current_language, language

_HOST = "127.0.0.1"
_USUAL_PORT = 8765
_RECONNECT_SECONDS = 30  # a page that is out of contact for longer must be loaded again


def listen(port: int | None) -> socket.socket:
    if port is None:
        with suppress(OSError):
            return socket.create_server((_HOST, _USUAL_PORT))
    try:
        return socket.create_server((_HOST, port or 0))
    except OSError as error:
        raise InputError(
            "Port {port} is busy or not allowed. Choose another, or leave {setting.port} out to get a free "
            "one.",
            port=port,
        ) from error


def serve(listener: socket.socket, folder: Path, announce: Callable[[str], None], browser: bool) -> None:
    """Run until interrupted. `announce` gets the address once the page is ready."""
    import uvicorn
    from fastapi import FastAPI
    from nicegui import Client, app, ui

    from fewfit.app.frame import show_page
    from fewfit.app.guard import Guard
    from fewfit.app.state.shelf import Shelf

    # A cancelled run leaves semaphores. Python's tracker process removes them, and need not say so.
    filters = (os.environ.get("PYTHONWARNINGS"), "ignore:resource_tracker:UserWarning")
    os.environ["PYTHONWARNINGS"] = ",".join(filter(None, filters))
    port, shelf, token = listener.getsockname()[1], Shelf(folder), secrets.token_urlsafe(24)
    address, launcher = f"http://{_HOST}:{port}/?token={token}", shelf.folder / f"open-{port}.html"

    def add_page(path: str, code: str) -> None:
        @ui.page(path, language="zh-CN" if code == "zh" else "en-US")
        async def page(client: Client, work: str = "", step: str = "data") -> None:
            await client.connected()
            with language(code, as_control):
                await show_page(shelf, work, step, token)

    def start() -> None:
        announce(address)
        if browser:
            _open_browser(address, launcher)

    def stop() -> None:
        shelf.stop()
        launcher.unlink(missing_ok=True)

    for path, code in {"/": current_language(), **{f"/{code}": code for code in LANGUAGES}}.items():
        add_page(path, code)
    app.on_startup(start)
    app.on_shutdown(stop)
    for sheet in ("style.css", "profiler.css"):
        ui.add_css(Path(__file__).with_name(sheet).read_text(encoding="utf-8"), shared=True)
    script = (Path(__file__).parent / "components" / "view.js").read_text(encoding="utf-8")
    ui.add_head_html(f"<script>{script}</script>", shared=True)
    site = FastAPI(openapi_url=None)
    ui.run_with(site, title="fewfit", favicon="📈", tailwind=False, reconnect_timeout=_RECONNECT_SECONDS)
    config = uvicorn.Config(
        Guard(site, port, token), log_level="warning", ws="wsproto", workers=1, timeout_graceful_shutdown=2
    )
    if sys.platform != "win32" and signal.getsignal(signal.SIGHUP) is signal.SIG_DFL:
        # Closing the terminal must stop the runs too.
        signal.signal(signal.SIGHUP, lambda number, frame: signal.raise_signal(signal.SIGTERM))
    uvicorn.Server(config).run([listener])


def _open_browser(address: str, launcher: Path) -> None:
    """Open it through a private file, since other accounts can read a browser's command line."""
    launcher.unlink(missing_ok=True)
    launcher.touch(0o600)
    launcher.write_text(f'<meta http-equiv="refresh" content="0;url={address}">')
    Thread(target=webbrowser.open, args=[launcher.as_uri()], daemon=True).start()  # some browsers block
