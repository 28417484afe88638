// What a page shows lives after the "#" of its address, as in #/review/x?eyes=1&move=12, so Back and reloads keep it.

// Browsers refuse some 200 changes in ten seconds, which a held arrow key would pass.
const BURST = 40;
const BURST_MILLISECONDS = 10_000;
const LATE_MILLISECONDS = 250;

/** @type {number[]} */
let recentChanges = [];
let lateChange = 0;

export function addressPath() {
  return location.hash.slice(1).split("?")[0];
}

export function addressQuery() {
  return Object.fromEntries(new URLSearchParams(location.hash.split("?").slice(1).join("?")));
}

/** @param {string} path @param {Query} query */
export function addressOf(path, query = {}) {
  const entries = Object.entries(query).filter(([, value]) => value !== null && value !== undefined && value !== "");
  return `#${path}${entries.length ? "?" : ""}${new URLSearchParams(entries.map(([name, value]) => [name, `${value}`]))}`;
}

/** Change the query in place, without a new entry in the browser's history. @param {Query} query */
export function keepInAddress(query) {
  const [from, to] = [location.hash, addressOf(addressPath(), query)];
  const change = () => location.hash === from && history.replaceState(history.state, "", to);
  clearTimeout(lateChange);
  recentChanges = [...recentChanges.filter((time) => time > Date.now() - BURST_MILLISECONDS), Date.now()];
  if (recentChanges.length <= BURST) change();
  else lateChange = setTimeout(change, LATE_MILLISECONDS);
}
