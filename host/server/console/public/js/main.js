// Starts the console, and shows the page that the address names.

import { ApiError } from "./api.js";
import { main, show } from "./live.js";
import { componentPage } from "./pages/component.js";
import { componentsPage } from "./pages/components.js";
import { exchangePage } from "./pages/exchange.js";
import { jobPage } from "./pages/job.js";
import { overviewPage } from "./pages/overview.js";
import { runPage } from "./pages/run.js";
import { runsPage } from "./pages/runs.js";
import { signInPage } from "./pages/sign-in.js";
import { tokensPage } from "./pages/tokens.js";
import { session, takeTokenFromAddress } from "./session.js";
import { drawSidebar } from "./sidebar.js";
import { closeDialogs } from "./ui/dialog.js";

function route() {
  const linked = takeTokenFromAddress();
  const [, section = "", escaped = ""] = location.hash.split("/");
  // Unlike decodeURIComponent, this takes an address that was cut off in the middle of a character.
  const name = new URLSearchParams(`name=${escaped}`).get("name");
  closeDialogs();
  drawSidebar(section);

  if (linked || !session.me) return show(signInPage(linked));
  if (section === "") return show(overviewPage());
  if (section === "jobs" && name) return show(jobPage(name));
  if (section === "runs") return name ? show(runPage(name)) : show(runsPage());
  if (section === "exchange") return show(exchangePage());
  if (section === "components") return name ? show(componentPage(name)) : show(componentsPage());
  if (section === "tokens") return show(tokensPage());
  const load = () => Promise.reject(new ApiError(404, "The console has no page at this address."));
  return show({ title: "No such page", load, view: () => null });
}

/** @param {KeyboardEvent} event */
function focusSearch(event) {
  if (event.key !== "/" || event.target instanceof HTMLInputElement) return;
  event.preventDefault();
  main.querySelector("input")?.focus();
}

session.onChange = route;
addEventListener("hashchange", route);
addEventListener("keydown", focusSearch);
route();
