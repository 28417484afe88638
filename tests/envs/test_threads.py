"""A batch on several threads. The machine's cores are overstated here, so that helpers also lose theirs in mid-job."""

import contextlib
import dataclasses
import multiprocessing
import subprocess
import sys
import time
import types
import weakref
from concurrent.futures import ThreadPoolExecutor

import numba
import numpy as np
import pytest

import support
from cardzoo import envs
from cardzoo.envs import registry
from cardzoo.envs.core import buffers
from cardzoo.envs.core import threads as thread_pool
from cardzoo.envs.kit.intrinsics.atomics import atomic_add, atomic_read

SIZE = 1500  # Five threads get a share, and the last piece is a short one.


@pytest.fixture(autouse=True)
def many_cores(monkeypatch):
    monkeypatch.setattr(thread_pool, "_cores", lambda: 64)


def started(threads, game="crazy_eights", **options):
    batch = envs.make_batch(game, SIZE, seed=3, threads=threads, **options)
    batch.reset()
    return batch


def final_state(threads):
    batch = started(threads)
    for _ in range(200):
        batch.step(batch.sample())
    return batch.state()


@pytest.mark.parametrize("game", support.GAMES)
def test_results_do_not_depend_on_threads_or_on_streaming(game, monkeypatch):
    alone, *pooled = (started(threads, game, reward="points", max_steps=90) for threads in (1, 2))
    monkeypatch.setattr("cardzoo.envs.batch._CACHED_BYTES", 0)
    pooled.append(started(5, game, reward="points", max_steps=90))
    assert (alone._streamed_rows, pooled[1]._streamed_rows) == (0, 1472)
    for number in range(200):
        expected = alone.step(alone.sample())
        for batch in pooled:
            step = batch.step(batch.sample())
            for field in dataclasses.fields(step):
                assert np.array_equal(getattr(step, field.name), getattr(expected, field.name)), (number, field.name)
    assert all(batch.record(SIZE - 1) == alone.record(SIZE - 1) for batch in pooled)


def test_an_illegal_action_in_a_helpers_share_moves_no_game():
    batch = started(2)
    step = batch.step(batch.sample())
    actions, before = batch.sample(), batch.state()
    wrong = actions.copy()
    wrong[-1] = step.action_mask[-1].argmin()
    with pytest.raises(envs.IllegalActionError, match=f"In row {SIZE - 1}"):
        batch.step(wrong)
    assert np.array_equal(batch.state(), before)
    batch.step(actions)
    assert {len(batch.record(row)["moves"]) for row in (0, SIZE - 1)} == {2}


def test_two_callers_at_once_each_get_their_own_results():
    with ThreadPoolExecutor(2) as pool:
        assert np.array_equal(list(pool.map(final_state, [3, 3])), [final_state(1)] * 2)


@pytest.mark.parametrize("intrusion", [lambda batch: batch.step([0] * SIZE), lambda batch: batch.reset()])
def test_a_second_thread_cannot_change_a_batch_in_mid_step(intrusion):
    batch = started(1)
    actions = batch.sample()

    class Interleaved:
        def __array__(self, *_, **__):
            with ThreadPoolExecutor(1) as pool, pytest.raises(RuntimeError, match="Another thread is stepping"):
                pool.submit(intrusion, batch).result()
            return actions

    batch.step(Interleaved())
    assert [batch.record(row)["moves"] for row in (0, 1)] == [[batch.action_names[move]] for move in actions[:2]]


def test_threads_that_race_on_one_batch_leave_every_game_intact():
    batch = started(1)

    def race(_):
        for _ in range(150):
            with contextlib.suppress(RuntimeError, envs.IllegalActionError):
                batch.step(batch.sample())

    with ThreadPoolExecutor(2) as pool:
        list(pool.map(race, range(2)))
    states = batch.state()
    assert all(np.array_equal(envs.replay(batch.record(row)).state(), states[row]) for row in range(0, SIZE, 10))


@pytest.mark.filterwarnings("ignore:.*use of fork.*:DeprecationWarning")
def test_a_forked_child_steps_on_threads_too():
    expected = final_state(2)
    with multiprocessing.get_context("fork").Pool(1) as pool:
        assert np.array_equal(pool.apply_async(final_state, [2]).get(120), expected)


def test_idle_helpers_let_go_of_the_results():
    batch = started(2)
    result = weakref.ref(batch.step(batch.sample()).player)
    deadline = time.monotonic() + 60
    while result() is not None and time.monotonic() < deadline:
        time.sleep(0.01)
    assert result() is None


@numba.njit(nogil=True)
def failing_loop(thread, wake_flag, counters, failures):
    """The helper fails in its first piece. The caller waits for that, and then does all the other pieces."""
    if thread != thread_pool.CALLER:
        while thread_pool.claim(counters, thread) < 0:
            pass
        atomic_add(failures, 0, 1)
        raise ValueError("a fault in the rules")
    thread_pool.open_job(wake_flag, counters, 8 * thread_pool.PIECE)
    finished = 0
    while not atomic_read(failures, 0):
        pass
    while thread_pool.claim(counters, thread) >= 0:
        finished += 1
    return thread_pool.finish_job(wake_flag, counters, thread, finished, 0)


def test_a_helpers_error_reaches_the_caller():
    thread_pool._pool.cache_clear()  # No helper of an earlier job is about to finish.
    with pytest.raises(ValueError, match="a fault in the rules"):
        thread_pool.run_in_pool(2, failing_loop, (np.zeros(1, np.int64),))


@numba.njit(nogil=True)
def slow_loop(thread, wake_flag, counters, stage):
    """The helper takes a piece (stage 1), and writes (stage 3) only after the test has let it (stage 2)."""
    if thread != thread_pool.CALLER:
        while not atomic_read(stage, 0) and thread_pool.claim(counters, thread) < 0:
            pass
        if atomic_read(stage, 0):
            return thread_pool.TIMED_OUT
        atomic_add(stage, 0, 1)
        while atomic_read(stage, 0) < 2:
            pass
        atomic_add(stage, 0, 1)
        return thread_pool.finish_job(wake_flag, counters, thread, 1, atomic_read(wake_flag, 0))
    thread_pool.open_job(wake_flag, counters, thread_pool.PIECE)
    while not atomic_read(stage, 0):
        pass
    return thread_pool.finish_job(wake_flag, counters, thread, 0, 0)


@pytest.mark.parametrize("interruption", [KeyboardInterrupt, TimeoutError])
def test_an_interrupted_caller_leaves_no_helper_writing(monkeypatch, interruption):
    stage, naps = np.zeros(1, np.int64), []

    def nap(seconds):
        naps.append(seconds)
        if len(naps) == 1:
            raise interruption
        if len(naps) == 2:
            stage[0] = 2
        time.sleep(seconds)

    monkeypatch.setattr(thread_pool, "time", types.SimpleNamespace(sleep=nap))
    thread_pool._pool.cache_clear()
    with pytest.raises(interruption):
        thread_pool.run_in_pool(2, slow_loop, (stage,))
    reached, stage[0] = stage[0], 3  # Whatever happened, the helper must not spin for ever.
    assert reached == 3


STEPPING_LATE = """
import threading
from cardzoo import envs

envs.core.threads._cores = lambda: 2
batch = envs.make_batch("crazy_eights", 1024, seed=3, threads=2)
batch.reset()
batch.step(batch.sample())

def go_on():
    threading.main_thread().join()
    for _ in range(20):
        threading.Event().wait(0.01)
        batch.step(batch.sample())
    print("finished")

threading.Thread(target=go_on).start()
"""


def test_a_thread_steps_on_after_the_main_one_has_finished():
    run = subprocess.run([sys.executable, "-c", STEPPING_LATE], capture_output=True, text=True, timeout=300)
    assert (run.stdout, run.stderr, run.returncode) == ("finished\n", "", 0)


@pytest.mark.parametrize("how", ["by name", "by path"])
def test_no_thread_gets_a_half_loaded_module(tmp_path, monkeypatch, how):
    name = f"slow_{how[3:]}"
    (tmp_path / f"{name}.py").write_text("import time\ntime.sleep(0.5)\nGAME = 'whole'\n")
    monkeypatch.syspath_prepend(tmp_path)
    games = registry._Games()
    games.add("slow", 0, name)

    def load(delay):
        time.sleep(delay)
        return games["slow"] if how == "by name" else registry.load_module(str(tmp_path / f"{name}.py")).GAME

    with ThreadPoolExecutor(2) as pool:
        assert list(pool.map(load, [0, 0.1])) == ["whole", "whole"]


def test_an_interrupted_recycler_still_works(monkeypatch):
    def interrupt(array):
        raise KeyboardInterrupt

    recycler = buffers.Recycler((SIZE, 100), np.float32)
    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(buffers, "weakref", types.SimpleNamespace(ref=interrupt))
        recycler.empty()
    assert recycler.empty().shape == (SIZE, 100)


@pytest.mark.parametrize(("threads", "rows", "used"), [(1, 9999, 1), (8, 511, 1), (8, 1500, 5), (99, 99999, 64)])
def test_threads_that_would_only_wait_are_not_used(threads, rows, used):
    assert thread_pool.pool_size(threads, rows) == used
