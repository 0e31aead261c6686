// Who is signed in. The token is kept for this origin, so that it serves every tab until its holder signs out.

/** @import { Schemas } from "./api.js" */

const STORAGE_KEY = "flowgate.token";

/** @type {Schemas["Role"][]} */
const ROLES = ["viewer", "operator", "admin"];

export const ROLE_NAMES = { viewer: "Viewer", operator: "Operator", admin: "Administrator" };

export const session = {
  /** @type {Schemas["Me"] | null} */
  me: null,
  /** Why nobody is signed in, if that needs saying. */
  problem: "",
  onChange() {},
};

export const token = () => localStorage.getItem(STORAGE_KEY) ?? "";

/**
 * Whether to offer what needs this role. The server decides whether it is done.
 * @type {(role: Schemas["Role"]) => boolean}
 */
export const hasRole = (role) => session.me !== null && ROLES.indexOf(session.me.role) >= ROLES.indexOf(role);

/**
 * @param {string} accepted
 * @param {Schemas["Me"]} me
 */
export function signIn(accepted, me) {
  localStorage.setItem(STORAGE_KEY, accepted);
  Object.assign(session, { me, problem: "" }).onChange();
}

export function signOut(problem = "") {
  localStorage.removeItem(STORAGE_KEY);
  Object.assign(session, { me: null, problem }).onChange();
}

/** Takes the token of a printed link out of the address bar and the tab's history. */
export function takeTokenFromAddress() {
  const found = new URLSearchParams(location.hash.slice(1)).get("token");
  if (found !== null) history.replaceState(null, "", location.pathname);
  return found;
}

addEventListener("storage", ({ key }) => {
  // Another tab has signed in or out.
  if (key === STORAGE_KEY) location.reload();
});
