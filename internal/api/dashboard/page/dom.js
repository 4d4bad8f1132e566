// Builds elements, and brings the page in line with them. Strings only ever become text.

// Characters that could reorder or hide what stands around them.
const UNSAFE = /[\p{Bidi_Control}\0-\x08\x0b\x0c\x0e-\x1f\x7f-\x9f]/gu;

const HANDLERS = ["onclick", "oninput", "onsubmit", "onpointermove", "onpointerleave"];

/** Makes an HTML element. The name may carry classes, as in "p.muted". */
export const h = maker("http://www.w3.org/1999/xhtml");

/** Makes an SVG element. */
export const svg = maker("http://www.w3.org/2000/svg");

function maker(namespace) {
  return (name, ...children) => {
    const [tag, ...classes] = name.split(".");
    const element = document.createElementNS(namespace, tag);
    const attributes = children[0]?.constructor === Object ? children.shift() : {};
    for (const [key, value] of Object.entries(attributes)) {
      if (HANDLERS.includes(key)) element[key] = value;
      else if (value != null && value !== false) setAttribute(element, key, value === true ? "" : value);
    }
    element.classList.add(...classes);
    element.append(...nodesOf(children));
    return element;
  };
}

function setAttribute(element, name, value) {
  // The content security policy allows a style only through the object model.
  if (name === "style") element.style.cssText = value;
  else element.setAttribute(name, value);
}

function nodesOf(children) {
  return children
    .flat(Infinity)
    .filter((child) => child != null && child !== false && child !== "")
    .map((child) => (child instanceof Node ? child : new Text(String(child).replace(UNSAFE, "\ufffd"))));
}

/**
 * Gives a parent these children, changing as little as it can, so that focus, a selection and
 * half-typed text survive each refresh. An element with a data-key is never reused for another.
 */
export function patch(parent, ...children) {
  const wanted = nodesOf(children);
  const keys = new Set(wanted.map(keyOf));
  for (const stale of [...parent.children].filter((child) => keyOf(child) && !keys.has(keyOf(child)))) stale.remove();
  wanted.forEach((next, at) => {
    const present = parent.childNodes[at];
    if (present?.nodeName === next.nodeName && keyOf(present) === keyOf(next)) update(present, next);
    else if (present && !keyOf(present) && !keyOf(next)) present.replaceWith(next);
    else parent.insertBefore(next, present);
  });
  while (parent.childNodes.length > wanted.length) parent.lastChild.remove();
}

const keyOf = (node) => node.dataset?.key;

function update(present, next) {
  if (present instanceof Text) {
    if (present.data !== next.data) present.data = next.data;
    return;
  }
  for (const name of present.getAttributeNames()) {
    if (!next.hasAttribute(name)) present.removeAttribute(name);
  }
  for (const { name, value } of next.attributes) {
    if (present.getAttribute(name) !== value) setAttribute(present, name, value);
  }
  for (const handler of HANDLERS) present[handler] = next[handler];
  patch(present, [...next.childNodes]);
}
