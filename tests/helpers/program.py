"""A program for `exec:`. Usage: program.py MISBEHAVIOUR [FOLDER], where it leaves its process ids and its input."""

import json
import os
import subprocess
import sys
import time

misbehaviour, folder = sys.argv[1], sys.argv[2] if len(sys.argv) > 2 else None
games = {}


def note(name, text):
    if folder:
        with open(f"{folder}/{name}", "a", encoding="utf-8") as file:  # noqa: PTH123 (pathlib is slow to import)
            file.write(text)


def misbehave(answer):
    match misbehaviour:
        case "illegal":
            return answer | {"action": "no such move"}
        case "wrong_id":
            return answer | {"id": "another"}
        case "crash":
            raise RuntimeError("out of ideas")
        case "exit":
            sys.exit(0)
        case "hang":
            note("hanging", "now")
            time.sleep(600)
        case "prints":
            print("thinking...")
        case "nested":
            print("[" * 100_000)
        case "flood":
            while True:
                sys.stdout.write("x" * 100_000)
        case "flood_stderr":
            sys.stderr.write("\x1b[2J noise\n" * 300_000)
    return answer


if folder:
    sleeper = subprocess.Popen([sys.executable, "-S", "-c", "import time; time.sleep(600)"])
    note("pids", f"{os.getpid()}\n{sleeper.pid}\n")
    note("surroundings", repr([sys.argv, dict(os.environ)]))
for line in sys.stdin:
    note("input", line)
    message = json.loads(line)
    if message["type"] == "hello":
        reply = {"protocol": 2 if misbehaviour == "newer" else 1, "observation": misbehaviour == "observes"}
    elif message["type"] == "turn":
        game = games.setdefault(message["id"], {"luck": message["seed"] % 1000, "moves": 0, "seen": 0})
        game["moves"] += 1
        game["seen"] += len(message["history"])
        reply = {"id": message["id"], "action": message["legal"][sum(game.values()) % len(message["legal"])]}
        if game["luck"] < 150 and game["moves"] == 3:
            reply = misbehave(reply)
    else:
        del games[message["id"]]
        continue
    print(json.dumps(reply), end="\r\n\r\n" if misbehaviour == "crlf" else "\n", flush=True)
