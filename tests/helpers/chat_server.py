"""A chat server on loopback. It chooses by the prompt alone and answers sloppily, unless it is given a script."""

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
]
USELESS = ["Good question!", "", None, "Move: the good one"]


def choice(prompt):
    """The move that the server means, by name and as it writes it."""
    moves = re.findall(r"(?m)^- (.*?)(?: \((.*)\))?$", prompt)
    name, meaning = random.Random(prompt).choice(moves)
    return name, meaning if " of " in meaning and len(prompt) % 2 else name.lower()


def completion(content, finish_reason="stop", usage=None, **more):
    """An answer for a script: a status, a body and headers."""
    message = {"role": "assistant", "content": content, **more}
    return 200, {"choices": [{"message": message, "finish_reason": finish_reason}], "usage": usage}, {}


class ChatServer(ThreadingHTTPServer):
    request_queue_size = 128

    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}/v1"
        self.requests, self.counts, self.keys, self.lock = [], Counter(), set(), threading.Lock()
        self.script = []  # The next answers. The last one is repeated.
        self.outage_after = None  # So many replies.
        self.meeting = None  # A barrier that the requests wait at.

    def answer(self, request):
        self.requests.append(request)
        if self.script:
            return self.script.pop(0) if len(self.script) > 1 else self.script[0]
        if self.outage_after is not None and self.counts["requests"] >= self.outage_after:
            return 401, {}, {}
        messages = request["messages"]
        rng, is_retry = random.Random(json.dumps(messages)), len(messages) > 2
        assert messages[0]["content"].startswith("The rules of")
        assert not is_retry or "The legal moves are" in messages[-1]["content"]
        is_useless = rng.random() < 0.2 and len(messages) < 6
        reply = rng.choice(USELESS) if is_useless else rng.choice(STYLES).format(choice(messages[1]["content"])[1])
        usage = {"prompt_tokens": len(str(messages)), "completion_tokens": len(reply or "")}
        self.counts.update(usage, requests=1, retries=is_retry)
        return completion(reply, usage=usage)


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        if self.server.meeting:
            self.server.meeting.wait(60)
        with self.server.lock:
            self.server.keys.add(self.headers["Authorization"])
            status, body, headers = self.server.answer(request)
        data = (body if isinstance(body, str) else json.dumps(body)).encode()
        self.send_response(status)
        for name, value in {"Content-Type": "application/json", "Content-Length": len(data), **headers}.items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(data)

    def log_message(self, *arguments):
        pass
