// The only way into the document. A string always becomes a text node.

const SVG = "http://www.w3.org/2000/svg";
// Terminal escapes, and the marks that reverse the direction of what follows.
const UNPRINTABLE = /[\0-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]/g;

function spelled(character) {
  const code = character.charCodeAt(0).toString(16);
  return code.length > 2 ? `\\u${code}` : `\\x${code.padStart(2, "0")}`;
}

function nodes(children) {
  return children
    .flat(Infinity)
    .filter((child) => child || child === 0)
    .map((child) =>
      child instanceof Node
        ? child
        : String(child).replaceAll("\r\n", "\n").replace(UNPRINTABLE, spelled),
    );
}

function build(element, classes, children) {
  const properties = children[0]?.constructor === Object ? children.shift() : {};
  element.classList.add(...classes);
  for (const [name, value] of Object.entries(properties)) {
    if (value === false || value === null || value === undefined) continue;
    if (name.startsWith("on")) element.addEventListener(name.slice(2), value);
    else if (name === "style") Object.assign(element.style, value); // the policy bars the attribute
    else element.setAttribute(name, value === true ? "" : value);
  }
  element.append(...nodes(children));
  return element;
}

/** h("a.quiet", {href}, "text", child, [more]). A child that is null, false or "" is left out. */
export function h(selector, ...children) {
  const [tag, ...classes] = selector.split(".");
  return build(document.createElement(tag), classes, children);
}

export function svg(selector, ...children) {
  const [tag, ...classes] = selector.split(".");
  return build(document.createElementNS(SVG, tag), classes, children);
}

export function fill(element, ...children) {
  element.replaceChildren(...nodes(children));
}

/** Listens for keys that are pressed alone, outside any field or dialog. */
export function onKeys(signal, keys) {
  function pressed(event) {
    const typing = event.target.closest("input, textarea, select");
    if (typing || document.querySelector("dialog[open]")) return;
    if (event.ctrlKey || event.metaKey || event.altKey) return;
    if (keys(event)) event.preventDefault();
  }
  document.addEventListener("keydown", pressed, { signal });
}
