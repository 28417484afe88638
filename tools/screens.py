"""Takes screenshots of every game at its largest table, on two phones and a laptop: `make screens`. It needs Chromium.

Give it a folder for the pictures and, to take fewer, the ids of some games. It prints whatever a move needs and
cannot be seen.
"""

import io
import sys
import tempfile
from collections import defaultdict
from pathlib import Path

from PIL import Image

from helpers.browsers import hidden_parts, launched, tab
from helpers.screens import GAMES, NEEDED, show_each
from helpers.web import served

_WIDEST, _GAP = 2600, 8


def save_sheet(pictures: list[Image.Image], path: Path) -> None:
    width, height = (side + _GAP for side in pictures[0].size)
    columns = min(_WIDEST // width, len(pictures))
    sheet = Image.new("RGB", (columns * width, -(-len(pictures) // columns) * height))
    for place, picture in enumerate(pictures):
        sheet.paste(picture, (place % columns * width, place // columns * height))
    sheet.save(path)


def main(out: Path, games: list[str]) -> None:
    out.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory() as keep, served(keep) as address, launched() as browser:
        for game in games:
            pictures = defaultdict(list)
            with tab(browser, address) as page:
                for position, screen in show_each(page, address, Path(keep), game):
                    pictures[screen].append(Image.open(io.BytesIO(page.screenshot())))
                    if position != "end" and (hidden := hidden_parts(page, NEEDED)):
                        print(f"{game}, {position}, {screen}: {', '.join(sorted(set(hidden)))}")
            for screen, taken in pictures.items():
                save_sheet(taken, out / f"{game}-{screen}.png")


if __name__ == "__main__":
    main(Path(sys.argv[1]), sys.argv[2:] or GAMES)
