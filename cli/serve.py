import math
import socket
import webbrowser
from pathlib import Path
from threading import Thread
from typing import Annotated

import platformdirs
import typer

from cardzoo.cli import shared
from cardzoo.envs.core.seeds import resolve_seed
from cardzoo.envs.kit import Integer
from cardzoo.envs.kit.cache import cache_folder
from cardzoo.envs.util.extras import import_extra
from cardzoo.envs.util.files import check_outputs, resolve
from cardzoo.envs.util.text import printable

_MOST_CONNECTIONS = 200


def serve(
    folder: Annotated[
        Path | None,
        typer.Argument(metavar="FOLDER", help="A tournament, a training run, a sweep or their folder."),
    ] = None,
    agents: shared.Agents = None,
    games: Annotated[
        list[str] | None, typer.Option("--game", metavar="FILE", help="A game of your own. Repeat it for several.")
    ] = None,
    port: Annotated[int, typer.Option(help="The port to listen on. 0 picks a free one.")] = 8421,
    host: Annotated[str, typer.Option(help="Where to listen. A public address needs a token.")] = "127.0.0.1",
    no_open: Annotated[bool, typer.Option("--no-open", help="Print the address, and open no browser.")] = False,
    keep: Annotated[Path | None, typer.Option(metavar="FOLDER", help="Keep the games that are played here.")] = None,
    move_timeout: Annotated[float, typer.Option(metavar="SECONDS", help="The time for a move of your bot.")] = 30,
    seed: Annotated[int | None, typer.Option(help="Makes the deals of new games repeatable.")] = None,
) -> None:
    """Play, review and browse games in the browser."""
    import_extra("starlette", "web")
    uvicorn = import_extra("uvicorn", "web")
    from cardzoo.cli.web.app import make_app  # Only now, so that a missing extra is named.
    from cardzoo.cli.web.guard import Access

    folder, keep = resolve(folder), resolve(keep or usual_keep())
    if folder is not None and not folder.is_dir():
        raise ValueError(f"{folder} is not a folder. Give a tournament's, a training run's, or one that holds some.")
    if keep.is_relative_to(cache_folder().resolve()):
        raise ValueError(f"{keep} lies in the compile cache, which may be deleted. Give --keep another folder.")
    check_outputs({"--keep": keep / "game.jsonl"})
    Integer("--port", 0, "", 0, 65535).clean(port)
    if not 0 < move_timeout < math.inf:
        raise ValueError(f"--move-timeout must be a number of seconds above 0, not {move_timeout}.")
    for game in games or ():
        shared.game_name(game)
    with _listen(host, port) as listener:
        access = Access.for_server(host, listener.getsockname()[0])
        app = make_app(folder, agents or [], keep, access, move_timeout, seed if seed is None else resolve_seed(seed))
        address = access.address(listener.getsockname()[1])
        print(address, flush=True)
        if access.token:
            print(f"Token: {access.token}", flush=True)
        shared.progress.print(printable(f"Your games are kept in {keep}. Ctrl-C stops the server."), soft_wrap=True)
        if not no_open:  # In a thread, since a browser in the terminal does not return.
            link = f"{address}/?token={access.token}" if access.token else address
            Thread(target=webbrowser.open, args=[link], daemon=True).start()
        limits = {"limit_concurrency": _MOST_CONNECTIONS, "timeout_graceful_shutdown": 1}
        config = uvicorn.Config(app, log_level="warning", lifespan="on", ws="none", proxy_headers=False, **limits)
        uvicorn.Server(config).run([listener])


def usual_keep() -> Path:
    return platformdirs.user_data_path("cardzoo", appauthor=False) / "games"


def _listen(host: str, port: int) -> socket.socket:
    if not host.strip():  # To a socket, that means every address.
        raise ValueError("--host is empty. Give an address, or leave the flag out.")
    try:
        listener = socket.create_server((host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET)
    except (OSError, TypeError) as error:
        raise OSError(f"Cannot listen on {host}, port {port}: {error}. Try --port 0, or another --host.") from None
    # Only on a socket that names its protocol does asyncio send answers at once. Each would else wait 40 ms.
    return socket.socket(proto=socket.IPPROTO_TCP, fileno=listener.detach())
