"""Puts the parts of the app together."""

import mimetypes
from collections.abc import AsyncIterator, Sequence
from contextlib import asynccontextmanager
from pathlib import Path

from starlette.applications import Starlette
from starlette.routing import Mount
from starlette.staticfiles import StaticFiles
from starlette.types import ASGIApp

from cardzoo.cli.web.browse import Browse
from cardzoo.cli.web.catalog import Catalog
from cardzoo.cli.web.guard import Access, Guard
from cardzoo.cli.web.kept_games import MINE, KeptGames, Record
from cardzoo.cli.web.offer import offer_routes
from cardzoo.cli.web.opponents import Opponents
from cardzoo.cli.web.play import Play
from cardzoo.cli.web.review import Review
from cardzoo.cli.web.routes import route


def make_app(
    folder: Path | None,
    agents: Sequence[str],
    keep: Path,
    access: Access,
    move_timeout: float,
    seed: int | None = None,
) -> ASGIApp:
    """`folder` is browsed, and the games that people play are kept in `keep`. Both paths are resolved."""
    catalog, kept = Catalog(folder), KeptGames(keep)
    opponents = Opponents(agents, catalog)
    browse = Browse(catalog, opponents)

    def find_record(source: str, key: str) -> Record:
        return kept.finished(key) if source == MINE else browse.record(source, key)

    def name_source(source: str) -> str:
        return "kept games" if source == MINE else catalog.find(source).name

    play = Play(kept, opponents, find_record, name_source, move_timeout, seed)
    review = Review(find_record, opponents, move_timeout)

    @asynccontextmanager
    async def lifespan(app: Starlette) -> AsyncIterator[None]:
        yield
        review.close()
        play.close()

    mimetypes.add_type("text/javascript", ".js")  # Some Windows machines say text/plain, and no module would load.
    pages = [
        Mount("/player", StaticFiles(packages=[("cardzoo.envs.rendering", "player")])),
        Mount("/", StaticFiles(packages=[("cardzoo.cli.web", "static")], html=True)),
    ]
    api = [route("GET", "/alive", lambda call: True), *offer_routes(opponents)]
    api += [*play.routes(), *review.routes(), *browse.routes()]
    return Guard(Starlette(routes=[*api, *pages], lifespan=lifespan), access)
