"""A real language model plays through llama.cpp's server, and the example fine-tunes one."""

import json
import re
import runpy
import socket
import subprocess
import sys
import time

import pytest

import support
from cardzoo import envs
from helpers.systems import needed_program

pytestmark = pytest.mark.slow


@pytest.fixture(scope="module")
def small_model():
    """The tool that converts the model, and the folder of its files."""
    for library in ("gguf", "huggingface_hub", "safetensors", "openai"):
        pytest.importorskip(library)
    tool = runpy.run_path(str(support.ROOT / "tools/small_model.py"))
    try:
        return tool, tool["download"]()
    except OSError as error:
        pytest.skip(f"{tool['MODEL']} cannot be downloaded: {error}")


@pytest.fixture
def url(small_model, tmp_path, monkeypatch):
    program = needed_program("llama-server")
    tool, folder = small_model
    tool["write_gguf"](folder, tmp_path / "smol.gguf")
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    monkeypatch.setenv("NO_PROXY", "127.0.0.1")
    monkeypatch.delenv("OPENAI_API_KEY", raising=False)
    # A build for any processor is many times slower with its default of 16-bit attention.
    flags = f"--host 127.0.0.1 --port {port} --threads 1 --parallel 1 --ctx-size 2048 -ctk f32 -ctv f32 -fa off"
    log = tmp_path / "server.log"
    with log.open("w") as file:
        server = subprocess.Popen(
            [program, "--model", tmp_path / "smol.gguf", *flags.split()], stdout=file, stderr=file
        )
    try:
        deadline = time.monotonic() + 300
        while "server is listening" not in log.read_text(errors="replace"):
            assert server.poll() is None and time.monotonic() < deadline, log.read_text(errors="replace")
            time.sleep(0.2)
        yield f"http://127.0.0.1:{port}/v1"
    finally:
        server.kill()
        server.wait()


def test_it_plays_whole_games_and_its_replies_are_kept(url, tmp_path):
    def play(settings, deals, out):
        entrants = ["-a", "random", "-a", f"smol=chat:model=smol,url={url},temperature=0,{settings}"]
        flags = ["--deals", deals, "--seed", 1, "--out", tmp_path / out, "--json"]
        result = support.run_cardzoo("tournament", "tiny_dominoes", *entrants, *flags)
        assert result.returncode == 0, result.stderr
        return json.loads(result.stdout)["games"][0], list(envs.read_records(tmp_path / out / "records.jsonl"))

    game, records = play("schema=true,max_tokens=64", 4, "whole")
    assert not game["forfeits"] and [record["notes"]["ending"] for record in records] == ["finished"] * 8
    said = [
        (record["moves"][int(at)], note) for record in records for at, note in record["notes"].get("moves", {}).items()
    ]
    assert len(said) >= 4 and all(json.loads(note["Reply"]) == {"move": move} for move, note in said)
    (counts,) = (each["counts"] for each in game["counts"] if each["agent"] == "smol")
    assert counts["requests"] == len(said) < counts["completion_tokens"] < counts["prompt_tokens"]

    game, _ = play("schema=true,max_tokens=3,retries=0", 2, "cut")
    assert {(each["agent"], each["cause"]) for each in game["forfeits"]} == {("smol", "cut_off")}


def test_the_example_of_fine_tuning_runs(small_model, tmp_path):
    """On a model of one layer, since measuring the real one takes minutes."""
    pytest.importorskip("trl")
    import transformers

    config = transformers.LlamaConfig(
        vocab_size=49152, hidden_size=8, intermediate_size=8, num_hidden_layers=1, num_attention_heads=1, eos_token_id=2
    )
    transformers.LlamaForCausalLM(config).save_pretrained(tmp_path / "model")
    transformers.AutoTokenizer.from_pretrained(small_model[1]).save_pretrained(tmp_path / "model")
    command = [sys.executable, support.ROOT / "examples/fine_tune.py", "--model", "model", "--steps", "2"]
    result = subprocess.run(command, capture_output=True, text=True, cwd=tmp_path, check=False)
    assert result.returncode == 0, result.stderr
    # Its weights are all but zero, so it plays almost as `random` does.
    assert list(map(float, re.findall(r"exploitable by (\S+);", result.stdout))) == pytest.approx([0.167] * 2, abs=0.02)
    assert (tmp_path / "runs/fine-tune/checkpoint-2/model.safetensors").exists()
