// The reference of one component type, in each of its roles.

/** @import { Child } from "../dom.js" */
/** @import { Page } from "../live.js" */
import { api, ApiError } from "../api.js";
import { h } from "../dom.js";
import { capitalised } from "../format.js";
import { links } from "../links.js";
import { markdown, withCode } from "../ui/markdown.js";
import { card, chips, pageHeader, table } from "../ui/parts.js";

/**
 * The plug-in interface defines these two, and the server passes them on.
 * @typedef {{ name: string, kind: string, help: string, required: boolean, secret: boolean, default: string | null,
 *   choices: string[], options: Option[] }} Option
 * @typedef {{ role: string, type: string, summary: string, details: string, library: string | null, options: Option[],
 *   inputs: { names: string[] }, named_outputs: { name: string, help: string }[], rejects: boolean,
 *   example: { task: string, files: Record<string, string>, output: string } | null }} Description
 */

/**
 * @param {string} type
 * @returns {Page<Description[]>}
 */
export function componentPage(type) {
  return {
    title: type,
    async load() {
      const found = (await api.components()).components.filter(
        (component) => component.type === type && !component.hidden_by,
      );
      if (found.length === 0) throw new ApiError(404, "No installed component has this type.");
      return /** @type {Description[]} */ (found);
    },
    view: (descriptions) => [
      pageHeader({ title: type, trail: [["Components", links.components]] }),
      descriptions.map(reference),
    ],
  };
}

/** @param {Description} description */
function reference({ role, summary, details, library, options, inputs, named_outputs, rejects, example }) {
  const ports = [
    ...inputs.names.map((name, number) => ({ name, help: `Input ${number}.` })),
    ...named_outputs,
    ...(rejects ? [{ name: "rejected", help: "Bad rows, with their reasons." }] : []),
  ];
  return card(
    capitalised(role),
    h("small", { title: library }, library?.split(/[\\/]/).at(-1)),
    h(
      "div.prose",
      null,
      h("p.lede", null, withCode(summary)),
      markdown(details),
      options.length > 0 && [h("h3", null, "Options"), optionTable(options)],
      ports.length > 0 && [
        h("h3", null, "Ports"),
        h(
          "ul",
          null,
          ports.map(({ name, help }) => h("li", null, h("code", null, name), " ", withCode(help))),
        ),
      ],
      example && [
        h("h3", null, "Example"),
        listing("Task", example.task),
        Object.entries(example.files).map(([name, text]) =>
          listing(name, text.includes("\0") ? "(a binary file)" : text),
        ),
        example.output && listing("It prints", example.output),
      ],
    ),
  );
}

/** @type {(caption: string, text: string) => Child} */
const listing = (caption, text) => h("figure", null, h("figcaption", null, caption), h("pre.code", null, text));

/** @type {(options: Option[], prefix: string) => Option[]} */
const flattened = (options, prefix) =>
  options.flatMap((option) => [
    { ...option, name: prefix + option.name },
    ...flattened(option.options, `${prefix}${option.name}/`),
  ]);

/** @param {Option[]} options */
function optionTable(options) {
  return table(flattened(options, ""), ({ name }) => name, [
    {
      name: "Option",
      class: "lead tight",
      cell: ({ name, required, secret }) => [
        h("samp", null, name),
        required && h("small", null, "required"),
        secret && h("small", null, "secret"),
      ],
    },
    {
      name: "Value",
      class: "stacked",
      cell: ({ kind, choices, default: value }) => [
        choices.length > 0 ? chips(choices) : kind,
        value !== null && h("small", null, " default ", h("samp", null, value || '""')),
      ],
    },
    { name: "Meaning", class: "long", cell: ({ help }) => withCode(help) },
  ]);
}
