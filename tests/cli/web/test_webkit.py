"""The main paths in WebKit. Playwright drives only its own build of that, so this speaks WebDriver to the system's."""

import json
import os
import signal
import socket
import subprocess
from contextlib import suppress
from http.client import HTTPConnection

import pytest

from cardzoo.benchmarks.report import write_report
from helpers.systems import needed_program
from helpers.tournaments import wait_until
from helpers.web import served

pytestmark = pytest.mark.slow


class WebKit:
    def __init__(self, port):
        self._port, self._session = port, "/session"
        wait_until(self._is_listening)
        self._session += "/" + self.send("", capabilities={})["sessionId"]
        self.send("/timeouts", implicit=120_000)

    def _is_listening(self):
        with socket.socket() as probe:
            return probe.connect_ex(("127.0.0.1", self._port)) == 0

    def send(self, path, method="POST", **body):
        connection = HTTPConnection("127.0.0.1", self._port, timeout=180)
        connection.request(method, self._session + path, json.dumps(body) if method == "POST" else None)
        response = connection.getresponse()
        value = json.load(response)["value"]
        connection.close()
        assert response.status == 200, value
        return value

    def run(self, script, *arguments):
        return self.send("/execute/sync", script=script, args=arguments)

    def find(self, selector):
        """Waits for it."""
        (element,) = self.send("/element", using="css selector", value=selector).values()
        return f"/element/{element}"

    def count(self, selector):
        return self.run("return document.querySelectorAll(arguments[0]).length", selector)

    def click(self, selector):
        self.send(f"{self.find(selector)}/click")

    def text(self, selector):
        self.find(selector)  # The page may draw it anew at any moment, so it is read by its selector.
        return self.run("return document.querySelector(arguments[0]).innerText", selector)


@pytest.fixture(scope="module")
def webkit():
    needed_program("WebKitWebDriver"), needed_program("xvfb-run")
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    command = ["xvfb-run", "-a", "-s", "-screen 0 1280x900x24", "WebKitWebDriver", "--host=127.0.0.1", f"--port={port}"]
    with subprocess.Popen(command, start_new_session=True) as driver:
        try:
            yield (browser := WebKit(port))
            browser.send("", "DELETE")
        finally:
            with suppress(ProcessLookupError):
                os.killpg(driver.pid, signal.SIGTERM)


def test_a_game_is_played_reviewed_and_browsed(webkit, folder, tmp_path):
    with served(tmp_path, folder, "--seed", 1) as address:
        webkit.send("/url", url=f"{address}/#/new/tiny_eights")
        webkit.run("localStorage.pace = 'instant'")
        webkit.click("button.large")
        while webkit.find(".card.legal, .move-buttons > *") and not webkit.count(".summary"):
            wait_until(lambda: not webkit.count(".shield"))
            assert webkit.run("return document.querySelector('.bar').getBoundingClientRect().bottom <= innerHeight")
            webkit.click(".card.legal, .move-buttons > *")
        assert webkit.text(".summary .heading") == webkit.text(".message") != ""
        wait_until(lambda: not webkit.count(".shield"))
        webkit.click(".move-buttons a")
        assert webkit.text("#position").startswith("0 / ") and "Chance to win" in webkit.text(".values")
        webkit.send("/url", url=f"{address}/#/browse")
        assert webkit.text(".progress strong") == "Done"
        webkit.click(".seating")
        webkit.click("#forward")
        assert webkit.text("#position").startswith("1 / ")


def test_a_saved_report_replays(webkit, folder, tmp_path):
    write_report(folder, tmp_path / "report.html")
    webkit.send("/url", url=f"{(tmp_path / 'report.html').as_uri()}#?move=3")
    webkit.click("#forward")
    assert webkit.text("#position").startswith("4 / ")
    assert webkit.count(".felt [data-card]") > 5 and not webkit.count(".crowded")
