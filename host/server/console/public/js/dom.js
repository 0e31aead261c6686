// Pages describe their elements, and `render` changes the document to match. Elements that stay are kept, and with
// them focus, selection and scrolling. A string only ever becomes a text node or an attribute's value.

/**
 * Attributes by name, and three special kinds: `key` identifies an element among its siblings, `onNAME` listens for an
 * event, and `style` is an object of CSS properties, since the page's policy forbids style attributes.
 * @typedef {Record<string, unknown>} Props
 */
/** @typedef {{ tag: string, props: Props, children: (View | string)[] }} View */
/** @typedef {View | string | number | false | null | undefined | Children} Child */
/** @typedef {{ readonly [index: number]: Child, flat: unknown }} Children An array, in a form that may refer to itself. */

const SVG = "http://www.w3.org/2000/svg";

/** @type {WeakMap<Node, Props>} */
const appliedProps = new WeakMap();

/**
 * @param {string} selector A tag and its classes, as in `div.card.wide`.
 * @param {Props | null} [props]
 * @param {Child[]} children
 * @returns {View}
 */
export function h(selector, props, ...children) {
  const [tag = "div", ...classes] = selector.split(".");
  const className = [...classes, props?.class].filter(Boolean).join(" ");
  return { tag, props: { ...props, class: className || null }, children: flatten(children) };
}

/**
 * @param {Element} root
 * @param {Child} content
 */
export function render(root, content) {
  const focused = document.activeElement;
  updateChildren(root, flatten([content]));
  if (focused === document.activeElement || !(focused instanceof HTMLElement)) return;
  // Moving an element drops its focus. If it is gone, the keyboard carries on from the page's heading.
  (focused.isConnected ? focused : root.querySelector("h1"))?.focus({ preventScroll: true });
}

/**
 * What is absent keeps its place as empty text, so that its siblings are still matched when it comes or goes.
 * @param {Child[]} children
 * @returns {(View | string)[]}
 */
function flatten(children) {
  return children.flatMap((child) => {
    if (Array.isArray(child)) return flatten(child);
    if (child == null || child === false) return "";
    return typeof child === "object" ? /** @type {View} */ (child) : String(child);
  });
}

/**
 * @param {Element} parent
 * @param {(View | string)[]} views
 */
function updateChildren(parent, views) {
  const old = [...parent.childNodes];
  const byIdentity = Map.groupBy(old.toReversed(), (node) =>
    node instanceof Element ? identity(node.localName, appliedProps.get(node) ?? {}) : "",
  );
  const nodes = views.map((view) => {
    const kept = byIdentity.get(typeof view === "string" ? "" : identity(view.tag, view.props))?.pop();
    return typeof view === "string" ? updateText(kept, view) : updateElement(kept, view, parent);
  });
  for (const unused of byIdentity.values()) unused.forEach((node) => node.remove());
  let next = parent.firstChild;
  for (const node of nodes) {
    if (node === next) next = next.nextSibling;
    else parent.insertBefore(node, next);
  }
}

/** @type {(tag: string, props: Props) => string} */
const identity = (tag, props) => `${tag} ${props.key ?? ""}`;

/**
 * @param {Node | undefined} kept
 * @param {string} text
 */
function updateText(kept, text) {
  if (kept && kept.nodeValue !== text) kept.nodeValue = text;
  return kept ?? document.createTextNode(text);
}

/**
 * @param {Node | undefined} kept
 * @param {View} view
 * @param {Element} parent
 */
function updateElement(kept, { tag, props, children }, parent) {
  const namespace = tag === "svg" ? SVG : parent.namespaceURI;
  const element = /** @type {HTMLElement} */ (kept ?? document.createElementNS(namespace, tag));
  const before = appliedProps.get(element) ?? {};
  for (const name of Object.keys({ ...before, ...props })) {
    if (name !== "key" && props[name] !== before[name]) setProp(element, name, props[name], before[name]);
  }
  appliedProps.set(element, props);
  updateChildren(element, children);
  return element;
}

/**
 * @param {HTMLElement} element
 * @param {string} name
 * @param {unknown} value
 * @param {unknown} before
 */
function setProp(element, name, value, before) {
  if (name.startsWith("on")) {
    Reflect.set(element, name, value ?? null);
  } else if (name === "style") {
    for (const property of Object.keys({ ...Object(before), ...Object(value) })) {
      element.style.setProperty(property, Object(value)[property] ?? null);
    }
  } else if (value == null || (value === false && !name.startsWith("aria-"))) {
    element.removeAttribute(name);
  } else {
    element.setAttribute(name, value === true && !name.startsWith("aria-") ? "" : String(value));
  }
}
