// The addresses of the pages.

import { path } from "./api.js";

export const links = {
  overview: "#/",
  runs: "#/runs",
  exchange: "#/exchange",
  components: "#/components",
  tokens: "#/tokens",
  /** @type {(name: string) => string} */
  job: (name) => path`#/jobs/${name}`,
  /** @type {(id: number) => string} */
  run: (id) => path`#/runs/${id}`,
  /** @type {(type: string) => string} */
  component: (type) => path`#/components/${type}`,
};
