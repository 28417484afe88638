"""A chat server on loopback. It chooses by the prompt alone, answers sloppily, and sometimes fails."""

import json
import random
import re
import threading
from collections import Counter
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

STYLES = [
    "{}",
    "Let me think about this position.\n\n**Move: {}**",
    'Sure!\n```json\n{{"reason": "It looks safe.", "move": "{}"}}\n```',
    "<think>Maybe pass, or draw?</think>I'll go with {}.",
    "After weighing my options, my final answer is `{}`.",
]
USELESS = ["Good question!", "", None, "Move: the good one"]


def choice(prompt):
    """The move that the server means, by name and as it writes it."""
    moves = re.findall(r"(?m)^- (.*?)(?: \((.*)\))?$", prompt)
    name, meaning = random.Random(prompt).choice(moves)
    return name, meaning if " of " in meaning and len(prompt) % 2 else name.lower()


class ChatServer(ThreadingHTTPServer):
    request_queue_size = 128

    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}/v1"
        self.counts, self.keys, self.lock = Counter(), set(), threading.Lock()
        self.outage = None  # After so many replies, this status and body.
        self.is_hopeless = False
        self.meeting = None  # A barrier that the requests wait at.
        self._failed = set()

    def answer(self, messages):
        rng, is_retry = random.Random(json.dumps(messages)), len(messages) > 2
        if self.outage and self.counts["requests"] >= self.outage[0]:
            return self.outage[1:]
        if rng.random() < 0.05 and str(messages) not in self._failed:
            self._failed.add(str(messages))
            self.counts["failures"] += 1
            return rng.choice([429, 500, 503]), "{}"
        assert messages[0]["content"].startswith("The rules of")
        assert not is_retry or "The legal moves are" in messages[-1]["content"]
        is_useless = self.is_hopeless or (rng.random() < 0.2 and len(messages) < 6)
        reply = rng.choice(USELESS) if is_useless else rng.choice(STYLES).format(choice(messages[1]["content"])[1])
        usage = {"prompt_tokens": len(str(messages)), "completion_tokens": len(reply or "")}
        self.counts.update(usage, requests=1, retries=is_retry)
        return 200, json.dumps({"choices": [{"message": {"role": "assistant", "content": reply}}], "usage": usage})


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        if self.server.meeting:
            self.server.meeting.wait(60)
        with self.server.lock:
            self.server.keys.add(self.headers["Authorization"])
            status, body = self.server.answer(request["messages"])
        self.send_response(status)
        self.send_header("Content-Type", "text/html" if body.startswith("<") else "application/json")
        self.send_header("Content-Length", str(len(body.encode())))
        self.send_header("Retry-After-Ms", "1")
        self.end_headers()
        self.wfile.write(body.encode())

    def log_message(self, *arguments):
        pass
