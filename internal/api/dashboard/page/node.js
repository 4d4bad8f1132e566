// Talks to the node.

/** The node answered, with an HTTP status other than 200. */
export class Refusal extends Error {
  constructor(status, message) {
    super(message);
    this.status = status;
  }
}

let offered; // a token from the address, which the node has yet to accept or refuse

/** Takes a token out of the address, and so out of sight and of the history. */
export function takeToken() {
  const token = location.hash.match(/^#token=(\w+)/)?.[1];
  if (token) {
    offered = token;
    history.replaceState(null, "", "#/");
  }
}

const PATIENCE_MS = 30_000;

/** Calls one of the node's routes. All tabs share the stored token, so only one that works may replace it. */
export async function call(route, request = {}) {
  const token = offered;
  const response = await fetch(`v1/${route}`, {
    method: "POST",
    headers: { Authorization: `Bearer ${token ?? localStorage.getItem("token")}` },
    body: JSON.stringify(request),
    signal: AbortSignal.timeout(PATIENCE_MS),
  });
  if (token && token === offered) offered = undefined;
  if (token && response.status === 401) return call(route, request);
  if (token) localStorage.setItem("token", token);
  if (response.ok) return response.json();
  throw new Refusal(response.status, response.status === 422 ? (await response.json()).error : await response.text());
}

/** Has the page ask the node again at once. */
export const refresh = () => dispatchEvent(new Event("refresh"));

/** Has the page drawn again from what it knows. */
export const redraw = () => dispatchEvent(new Event("redraw"));

/** The message of each change that was last refused, by the name of its control. */
export const refusals = new Map();

/** Asks for a change, and resolves to whether it was made. */
export async function change(control, route, request) {
  refusals.delete(control);
  await call(route, request).catch((error) => refusals.set(control, error.message));
  refresh();
  return !refusals.has(control);
}

/** Pauses the node, for good or for some minutes, or resumes it. */
export const setPause = (paused, minutes = 0) => change("pause", "pause", { paused, minutes });
