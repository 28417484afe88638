// Talking to the server. While it does not answer, every page says so, and each question waits for it to come back.

const POLL_MILLISECONDS = 2000;
const RETRY_MILLISECONDS = 1000;

/** The `status` is that of HTTP, or 0 if there was no answer. */
export class ServerError extends Error {
  /** @param {string} message @param {number} status */
  constructor(message, status) {
    super(message);
    this.status = status;
  }
}

/** @param {unknown} error */
export function messageOf(error) {
  return error instanceof Error ? error.message : `${error}`;
}

/** @param {string} trouble */
function tellOfServer(trouble) {
  const banner = /** @type {HTMLElement} */ (document.getElementById("server"));
  if (banner.textContent !== trouble) banner.textContent = trouble;
}

/** @param {string} path @param {RequestInit} [options] */
async function request(path, options) {
  const response = await fetch(`/api${path}`, options).catch(() => null);
  const text = await response?.text().catch(() => null);
  if (!response || typeof text !== "string" || response.status === 503) {
    tellOfServer("The server does not answer. This page goes on once cardzoo serve runs again.");
    throw new ServerError("The server does not answer.", 0);
  }
  const isJson = response.headers.get("content-type")?.startsWith("application/json");
  const data = isJson ? JSON.parse(text) : { error: "The server met an error. Its log says more." };
  tellOfServer(response.status === 401 ? data.error : "");
  if (!response.ok) throw new ServerError(data.error, response.status);
  return data;
}

/** @template T @param {string} path @param {Query} query @returns {Promise<T>} */
export async function get(path, query = {}) {
  const given = Object.entries(query).flatMap(([name, value]) => (value || value === 0 ? [[name, `${value}`]] : []));
  for (;;) {
    try {
      return await request(`${path}?${new URLSearchParams(given)}`);
    } catch (error) {
      if (!(error instanceof ServerError) || error.status) throw error;
      await sleep(RETRY_MILLISECONDS);
    }
  }
}

/** It is never sent twice. @template T @param {string} path @param {object} body @returns {Promise<T>} */
export function post(path, body = {}) {
  return request(path, { method: "POST", headers: { "Content-Type": "application/json" }, body: JSON.stringify(body) });
}

/** @param {number} milliseconds */
export function sleep(milliseconds) {
  return new Promise((resolve) => setTimeout(resolve, milliseconds));
}

/**
 * Draw what `ask` gives, and again whenever that changes, until the screen is left. It resolves after the first drawing,
 * to a function that asks at once. After a later failure the page keeps what it has.
 * @template T @param {() => Promise<T>} ask @param {(data: T) => unknown} draw @param {AbortSignal} signal
 */
export async function follow(ask, draw, signal) {
  let [last, asks] = ["", 0];
  async function refresh() {
    const thisAsk = ++asks;
    const data = await ask();
    const text = JSON.stringify(data);
    if (signal.aborted || thisAsk !== asks || text === last) return;
    last = text;
    draw(data);
  }
  async function poll() {
    for (await sleep(POLL_MILLISECONDS); !signal.aborted; await sleep(POLL_MILLISECONDS)) {
      if (!document.hidden) await refresh().catch(() => {});
    }
  }
  await refresh();
  poll();
  return refresh;
}
