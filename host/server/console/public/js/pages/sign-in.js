// Signs in with the token of a link, the one that was kept, or one that is pasted.

/** @import { Page } from "../live.js" */
import { api, messageOf, statusOf } from "../api.js";
import { h } from "../dom.js";
import { redraw } from "../live.js";
import { session, signIn, token } from "../session.js";
import { field, textOf } from "../ui/dialog.js";
import { brand } from "../ui/parts.js";

/**
 * @param {string | null} linked
 * @returns {Page<void>}
 */
export function signInPage(linked) {
  const known = linked || token();
  return { title: known ? "Signing in" : "Sign in", load: async () => (known ? tryToken(known) : undefined), view };
}

/** @param {string} candidate */
async function tryToken(candidate) {
  try {
    // Anything else cannot be a token, nor go into a header.
    if (/^[!-~]+$/.test(candidate)) return signIn(candidate, await api.me(candidate));
  } catch (failure) {
    if (statusOf(failure) !== 401) throw failure;
  }
  session.problem = "The server does not know that token. It may have been revoked.";
  return undefined;
}

/** @param {SubmitEvent & { target: HTMLFormElement }} event */
async function onsubmit(event) {
  event.preventDefault();
  const pasted = textOf(new FormData(event.target), "token").trim();
  await tryToken(pasted.replace(/^.*#token=/, "")).catch((failure) => (session.problem = messageOf(failure)));
  redraw();
}

function view() {
  return h(
    "div.sign-in",
    null,
    brand(),
    h(
      "form.card.form",
      { onsubmit },
      h("h1", { tabindex: -1 }, "Sign in"),
      h(
        "p.muted",
        null,
        "Open the link that ",
        h("code", null, "flowgate serve"),
        " printed on its first start, or paste a token from your administrator.",
      ),
      field("Token", { name: "token", type: "password", required: true, autocomplete: "current-password" }),
      session.problem && h("p.form-error", { role: "alert" }, session.problem),
      h("button.button.primary", null, "Sign in"),
    ),
  );
}
