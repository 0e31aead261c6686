// The navigation, and who is signed in.

/** @import { IconName } from "./ui/icons.js" */
import { h, render } from "./dom.js";
import { links } from "./links.js";
import { focusHeading } from "./live.js";
import { hasRole, ROLE_NAMES, session, signOut } from "./session.js";
import { toggleTheme } from "./theme.js";
import { icon } from "./ui/icons.js";
import { brand, button, iconButton } from "./ui/parts.js";

const sidebar = /** @type {HTMLElement} */ (document.getElementById("sidebar"));

/** @param {string} section The first part of the page's address. */
export function drawSidebar(section) {
  const { me } = session;
  sidebar.hidden = !me;
  if (!me) return render(sidebar, null);

  const here = section === "jobs" ? links.overview : `#/${section}`;
  /** @type {(name: string, href: string, picture: IconName) => ReturnType<typeof h>} */
  const item = (name, href, picture) =>
    h("a", { href, "aria-current": href === here ? "page" : null }, icon(picture), name);
  return render(sidebar, [
    button("Skip to the page", focusHeading, { class: "skip" }),
    brand(),
    h(
      "nav",
      { "aria-label": "Pages" },
      item("Overview", links.overview, "pulse"),
      item("Runs", links.runs, "clock"),
      item("Exchange", links.exchange, "exchange"),
      item("Components", links.components, "box"),
      hasRole("admin") && item("Tokens", links.tokens, "key"),
    ),
    h(
      "div.account",
      null,
      h("p", null, h("strong", { title: me.name }, me.name), h("small", null, ROLE_NAMES[me.role])),
      iconButton("Switch between light and dark", "contrast", toggleTheme),
      iconButton("Sign out", "leave", () => signOut()),
    ),
    h("small.version", null, `Version ${me.version} · `, h("a", { href: "api/openapi.json" }, "API")),
  ]);
}
