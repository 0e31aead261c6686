// A form in a modal dialog. It lives outside the page, so that live updates leave what is typed alone.

/** @import { Child, Props } from "../dom.js" */
import { h, render } from "../dom.js";
import { messageOf } from "../api.js";
import { capitalised } from "../format.js";
import { withCode } from "./markdown.js";
import { button } from "./parts.js";

/**
 * @param {object} form
 * @param {string} form.title
 * @param {Child} form.content
 * @param {string} form.confirm The label of the main button.
 * @param {boolean} [form.dangerous]
 * @param {(values: FormData) => Promise<unknown>} [form.submit] If it fails, the dialog stays and shows why.
 */
export function openDialog({ title, content, confirm, dangerous, submit }) {
  const dialog = document.body.appendChild(document.createElement("dialog"));
  let busy = false;
  let error = "";

  /** @param {SubmitEvent & { target: HTMLFormElement }} event */
  async function onsubmit(event) {
    event.preventDefault();
    if (busy) return;
    [busy, error] = [true, ""];
    draw();
    try {
      await submit?.(new FormData(event.target));
      dialog.close();
    } catch (failure) {
      [busy, error] = [false, messageOf(failure)];
      draw();
    }
  }

  function draw() {
    const buttons = [
      submit && button("Close", () => dialog.close()),
      h("button.button", { class: dangerous ? "danger" : "primary", "aria-disabled": busy }, confirm),
    ];
    const problem = error && h("p.form-error", { role: "alert" }, withCode(capitalised(error)));
    render(
      dialog,
      h("form.form", { onsubmit }, h("h2", null, title), content, problem, h("footer.actions", null, buttons)),
    );
  }

  dialog.ariaLabel = title;
  dialog.onclose = () => dialog.remove();
  draw();
  dialog.showModal();
}

export function closeDialogs() {
  document.querySelectorAll("dialog").forEach((dialog) => dialog.close());
}

/** @type {(label: string, props: Props, hint?: Child) => Child} */
export const field = (label, props, hint) =>
  h(
    "div.field",
    null,
    h("label", null, h("span", null, label), h("input", { autocomplete: "off", spellcheck: "false", ...props })),
    hint && h("small", null, hint),
  );

/** @type {(label: string, props: Props, hint: string) => Child} */
export const radio = (label, props, hint) =>
  h("label.choice", null, h("input", { type: "radio", ...props }), h("span", null, label, h("small", null, hint)));

/** @type {(values: FormData, name: string) => string} */
export const textOf = (values, name) => String(values.get(name) ?? "");
