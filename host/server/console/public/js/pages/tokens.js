// Who has access, for administrators.

/** @import { Schemas } from "../api.js" */
/** @import { Page } from "../live.js" */
import { api } from "../api.js";
import { h } from "../dom.js";
import { refresh } from "../live.js";
import { ROLE_NAMES, session } from "../session.js";
import { field, openDialog, radio, textOf } from "../ui/dialog.js";
import { button, card, pageHeader, table } from "../ui/parts.js";
import { toast } from "../ui/toast.js";
import { timeOf } from "./run-list.js";

/** @returns {Page<{ tokens: Schemas["Token"][] }>} */
export function tokensPage() {
  return {
    title: "Tokens",
    load: api.tokens,
    secondsFresh: () => 15,
    view: ({ tokens }) => [
      pageHeader({
        title: "Tokens",
        summary: "Give each person and program a token of their own. Runs and decisions are recorded under its name.",
        actions: button("New token", askToCreate, { icon: "plus", class: "primary" }),
      }),
      card(
        "In use",
        null,
        table(tokens, ({ name }) => name, [
          {
            name: "Name",
            class: "lead",
            cell: ({ name }) =>
              h("span.name", null, name, name === session.me?.name && h("span.badge.busy", null, "You")),
          },
          { name: "Role", cell: ({ role }) => ROLE_NAMES[role] },
          { name: "Made", cell: ({ created_at }) => timeOf(created_at) },
          { name: "Made by", cell: ({ created_by }) => created_by },
          {
            name: "Actions",
            class: "buttons corner",
            cell: ({ name }) => button("Revoke", () => askToRevoke(name), { "aria-label": `Revoke ${name}` }),
          },
        ]),
      ),
    ],
  };
}

function askToCreate() {
  openDialog({
    title: "New token",
    content: [
      field("Name", { name: "name", required: true }, "The person or program that will hold it."),
      h(
        "fieldset",
        null,
        h("legend", null, "Role"),
        radio(
          ROLE_NAMES.viewer,
          { name: "role", value: "viewer", checked: true },
          "Sees jobs, runs, logs and metrics.",
        ),
        radio(
          ROLE_NAMES.operator,
          { name: "role", value: "operator" },
          "Also runs, cancels and pauses jobs, and requests subscriptions.",
        ),
        radio(ROLE_NAMES.admin, { name: "role", value: "admin" }, "Also decides on subscriptions, and manages tokens."),
      ),
    ],
    confirm: "Make the token",
    async submit(values) {
      reveal(await api.createToken(textOf(values, "name").trim(), textOf(values, "role")));
      void refresh();
    },
  });
}

/** @param {Schemas["NewToken"]} made */
function reveal({ name, token }) {
  /** @param {{ target: HTMLInputElement }} event */
  const onfocus = ({ target }) => target.select();
  openDialog({
    title: `The token of ${name}`,
    content: [
      h("p.muted", null, "Copy it now. The server keeps only a digest, so it cannot be shown again."),
      field("Token", { value: token, readonly: true, onfocus }),
      field("Link that signs in", {
        value: `${location.origin}${location.pathname}#token=${token}`,
        readonly: true,
        onfocus,
      }),
    ],
    confirm: "Done",
  });
}

/** @param {string} name */
function askToRevoke(name) {
  openDialog({
    title: `Revoke the token of ${name}?`,
    content: h(
      "p.muted",
      null,
      name === session.me?.name ? "It is yours, so you will be signed out." : "It stops working at once.",
    ),
    confirm: "Revoke",
    dangerous: true,
    async submit() {
      await api.revokeToken(name);
      toast("The token is revoked.");
      void refresh();
    },
  });
}
