// Talking to the server. A failure is an Error with the server's message and its `status`, which is 0 if there was no answer.

const POLL_MILLISECONDS = 3000;

async function request(path, options) {
  let response;
  try {
    response = await fetch(`/api${path}`, options);
  } catch {
    throw Object.assign(new Error("The server does not answer. Is cardzoo serve still running?"), { status: 0 });
  }
  const data = await response.json().catch(() => ({ error: "The server met an error. Its log says more." }));
  if (!response.ok) throw Object.assign(new Error(data.error), { status: response.status });
  return data;
}

export function get(path, query = {}) {
  return request(`${path}?${new URLSearchParams(query)}`);
}

export function post(path, body = {}) {
  return request(path, { method: "POST", headers: { "Content-Type": "application/json" }, body: JSON.stringify(body) });
}

export function sleep(milliseconds) {
  return new Promise((resolve) => setTimeout(resolve, milliseconds));
}

/** Ask again and again while the page is open and in view. `onChange` gets each answer that differs from the last. */
export async function watch(path, first, onChange, signal) {
  let last = JSON.stringify(first);
  for (await sleep(POLL_MILLISECONDS); !signal.aborted; await sleep(POLL_MILLISECONDS)) {
    const data = document.hidden ? null : await get(path).catch(() => null); // The page keeps what it has.
    if (data && !signal.aborted && last !== (last = JSON.stringify(data))) onChange(data);
  }
}
