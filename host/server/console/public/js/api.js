// The server's routes. Their types are generated from openapi.json, so that `tsc` holds the pages to that document.

import { setServerTime } from "./format.js";
import { signOut, token } from "./session.js";

/** @typedef {import("../../generated/api.js").components["schemas"]} Schemas */
/** @typedef {Record<string, string>} Params */

const TIMEOUT_MILLISECONDS = 30000;

export class ApiError extends Error {
  /**
   * @param {number} status 0 if there was no answer.
   * @param {string} message
   */
  constructor(status, message) {
    super(message);
    this.status = status;
  }
}

/** @type {(failure: unknown) => string} */
export const messageOf = (failure) => (failure instanceof Error ? failure.message : String(failure));

/** @type {(failure: unknown) => number | undefined} */
export const statusOf = (failure) => (failure instanceof ApiError ? failure.status : undefined);

export const api = {
  /** @type {(candidate: string) => Promise<Schemas["Me"]>} */
  me: (candidate) => send("GET", "me", undefined, candidate),
  /** @type {() => Promise<Schemas["Overview"]>} */
  overview: () => send("GET", "overview"),
  /** @type {(name: string) => Promise<Schemas["Job"]>} */
  job: (name) => send("GET", path`jobs/${name}`),
  /** @type {(name: string, days: number) => Promise<Schemas["Trends"]>} */
  trends: (name, days) => send("GET", path`jobs/${name}/trends?days=${days}`),
  /** @type {(name: string, body: { params: Params, date?: string }) => Promise<Schemas["RunSummary"]>} */
  runJob: (name, body) => send("POST", path`jobs/${name}/run`, body),
  /** @type {(name: string, body: { params: Params, from: string, to: string }) => Promise<Schemas["Runs"]>} */
  backfill: (name, body) => send("POST", path`jobs/${name}/backfill`, body),
  /** @type {(name: string, action: "pause" | "unpause" | "cancel") => Promise<unknown>} */
  controlJob: (name, action) => send("POST", path`jobs/${name}/${action}`, {}),
  /** @type {(query: Params) => Promise<Schemas["RunPage"]>} */
  runs: (query) => send("GET", `runs?${new URLSearchParams(Object.entries(query).filter(([, value]) => value))}`),
  /** @type {(id: string) => Promise<Schemas["Run"]>} */
  run: (id) => send("GET", path`runs/${id}`),
  /** @type {(id: string, from: number) => Promise<Schemas["Log"]>} */
  log: (id, from) => send("GET", path`runs/${id}/log?from=${from}`),
  /** @type {(id: number) => Promise<unknown>} */
  cancel: (id) => send("POST", path`runs/${id}/cancel`, {}),
  /** @type {(id: number, params: Params) => Promise<Schemas["RunSummary"]>} */
  resume: (id, params) => send("POST", path`runs/${id}/resume`, { params }),
  /** @type {() => Promise<Schemas["Exchange"]>} */
  exchange: () => send("GET", "exchange"),
  /** @type {(dataset: string, system: string, action: Schemas["Decision"]["action"], note: string) => Promise<unknown>} */
  decide: (dataset, system, action, note) =>
    send("POST", path`exchange/datasets/${dataset}/subscriptions/${system}/${action}`, note ? { note } : {}),
  /** @type {() => Promise<Schemas["Components"]>} */
  components: () => send("GET", "components"),
  /** @type {() => Promise<{ tokens: Schemas["Token"][] }>} */
  tokens: () => send("GET", "tokens"),
  /** @type {(name: string, role: string) => Promise<Schemas["NewToken"]>} */
  createToken: (name, role) => send("POST", "tokens", { name, role }),
  /** @type {(name: string) => Promise<unknown>} */
  revokeToken: (name) => send("DELETE", path`tokens/${name}`),
};

/**
 * A template whose values are escaped for an address.
 * @type {(parts: TemplateStringsArray, ...values: (string | number)[]) => string}
 */
export const path = (parts, ...values) => String.raw(parts, ...values.map(encodeURIComponent));

/**
 * @template Answer
 * @param {string} method
 * @param {string} route
 * @param {object} [body]
 * @param {string} bearer
 * @returns {Promise<Answer>}
 */
async function send(method, route, body, bearer = token()) {
  const response = await fetch(`api/${route}`, {
    method,
    headers: { Authorization: `Bearer ${bearer}`, ...(body && { "Content-Type": "application/json" }) },
    body: body && JSON.stringify(body),
    signal: AbortSignal.timeout(TIMEOUT_MILLISECONDS),
  }).catch(() => {
    throw new ApiError(0, "The server does not answer.");
  });
  setServerTime(Date.parse(response.headers.get("Date") ?? ""));
  if (response.ok) return response.status === 204 ? /** @type {Answer} */ (null) : response.json();

  if (response.status === 401 && bearer === token()) signOut("Your token is no longer valid.");
  // A proxy in between answers in its own way.
  const refusal = await response.json().catch(() => null);
  throw new ApiError(response.status, refusal?.error ?? `The server answered with status ${response.status}.`);
}
