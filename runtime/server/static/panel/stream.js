// Event streams that come back by themselves.

import { currentToken, events } from "../api.js";

const RETRY_MS = 1000;

export const pause = (ms) => new Promise((done) => setTimeout(done, ms));

// Follows `path` until `signal` aborts. `before` runs ahead of each try; `lost` after each that ends.
export async function follow(path, signal, { event: onEvent, before, lost }) {
  while (!signal.aborted) {
    try {
      await before?.();
      const response = await fetch(path, { signal, headers: { Authorization: `Bearer ${currentToken()}` } });
      if (response.ok) for await (const event of events(response)) onEvent(event);
    } catch (error) {
      if (!(error instanceof TypeError || error.status || signal.aborted)) reportError(error);
    }
    if (signal.aborted) return;
    lost?.();
    await pause(RETRY_MS);
  }
}

// Calls `start` each time the tab comes into view, with a signal that aborts when it leaves it.
// A browser allows six connections to a host, so hidden tabs must hold none.
export function whileVisible(signal, start) {
  let visit;
  const look = () => {
    visit?.abort();
    if (!document.hidden && !signal.aborted) start((visit = new AbortController()).signal);
  };
  document.addEventListener("visibilitychange", look, { signal });
  signal.addEventListener("abort", look);
  look();
}
