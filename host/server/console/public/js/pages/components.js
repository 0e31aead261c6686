// The installed components.

/** @import { Schemas } from "../api.js" */
/** @import { Page } from "../live.js" */
import { api } from "../api.js";
import { h } from "../dom.js";
import { matches, plural } from "../format.js";
import { links } from "../links.js";
import { redraw } from "../live.js";
import { withCode } from "../ui/markdown.js";
import { emptyState, notice, pageHeader, searchBox } from "../ui/parts.js";

const ROLES = { reader: "Readers", transformer: "Transformers", writer: "Writers" };

/** @returns {Page<Schemas["Components"]>} */
export function componentsPage() {
  let search = "";

  /** @param {string} text */
  function setSearch(text) {
    search = text;
    redraw();
  }

  return {
    title: "Components",
    load: api.components,
    view({ components, refused }) {
      const usable = components
        .filter((component) => !component.hidden_by)
        .sort((one, other) => one.type.localeCompare(other.type));
      const found = usable.filter(({ type, role, summary }) => matches(search, type, role, summary));
      const reasons = refused.map(({ path, reason }) =>
        h("p.message", null, h("code", null, path), " ", withCode(reason)),
      );
      return [
        pageHeader({
          title: "Components",
          summary: `${plural(usable.length, "component")} that tasks on this server can use.`,
          actions: searchBox("Search components", search, setSearch),
        }),
        refused.length > 0 &&
          notice("warn", `${plural(refused.length, "file")} in the plug-in folders cannot be loaded`, reasons),
        found.length === 0 &&
          h("div.card", null, emptyState("search", search ? "No component matches" : "No components are installed")),
        Object.entries(ROLES).map(([role, heading]) =>
          group(
            heading,
            found.filter((component) => component.role === role),
          ),
        ),
      ];
    },
  };
}

/**
 * @param {string} heading
 * @param {Schemas["Components"]["components"]} components
 */
function group(heading, components) {
  const tiles = components.map(({ type, summary }) =>
    h(
      "a.tile",
      { key: type, href: links.component(type) },
      h("samp", null, type),
      " ",
      h("span", null, withCode(summary)),
    ),
  );
  return (
    components.length > 0 &&
    h("section.catalog", { key: heading, "aria-label": heading }, h("h2", null, heading), h("div", null, tiles))
  );
}
