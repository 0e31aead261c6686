// Requesting, approving and revoking a subscription.

/** @import { Schemas } from "../api.js" */
import { api } from "../api.js";
import { h } from "../dom.js";
import { refresh } from "../live.js";
import { hasRole } from "../session.js";
import { field, openDialog, textOf } from "../ui/dialog.js";
import { button, chips } from "../ui/parts.js";
import { toast } from "../ui/toast.js";

export const STATE_AFTER = { request: "requested", approve: "approved", revoke: "revoked" };

/**
 * @param {string} dataset
 * @param {Schemas["Subscription"]} subscription
 * @param {string} subscriber The system's title.
 */
export function subscriptionActions(dataset, { system, state, fields }, subscriber) {
  /** @type {(label: string, action: Schemas["Decision"]["action"], effect: string) => ReturnType<typeof button>} */
  const offer = (label, action, effect) => {
    const ask = () =>
      openDialog({
        title: `${label} ${dataset} for ${subscriber}`,
        content: [
          h("p.muted", null, effect),
          chips(fields),
          field("Note", { name: "note" }, "It is recorded with your name and the time."),
        ],
        confirm: label,
        dangerous: action === "revoke",
        async submit(values) {
          await api.decide(dataset, system, action, textOf(values, "note"));
          toast(`The subscription is ${STATE_AFTER[action]}.`);
          void refresh();
        },
      });
    return button(label, ask, {
      class: action === "approve" && "primary",
      "aria-label": `${label} ${dataset} for ${subscriber}`,
    });
  };

  if (state === "revoked")
    return (
      hasRole("operator") &&
      offer("Request", "request", "An administrator will decide whether it may receive these fields.")
    );
  if (!hasRole("admin")) return null;
  if (state === "approved")
    return offer("Revoke", "revoke", "It will no longer receive these fields. The rows that it already has stay.");
  return [
    offer("Decline", "revoke", "It will receive none of these fields, even those approved before."),
    offer("Approve", "approve", "It will receive these fields from the next sync on."),
  ];
}
