// The only way that the page makes elements. Strings become text nodes, never markup.

export function element(tag, attributes = {}, ...children) {
  const node = document.createElement(tag);
  for (const [name, value] of Object.entries(attributes)) node.setAttribute(name, value);
  node.append(...children.flat().filter((child) => child || child === 0));
  return node;
}

export const byId = (id) => document.getElementById(id);

export const counted = (number, noun) => `${number} ${noun}${number === 1 ? "" : "s"}`;

// By most of its letters: the browser's own guess takes the first, often of a Latin name.
export function direction(text) {
  const letters = text.match(/\p{L}/gu)?.length ?? 0;
  const rightToLeft =
    text.match(/(?=\p{L})[\u0590-\u08ff\ufb1d-\ufdff\ufe70-\ufeff]/gu)?.length ?? 0;
  return 2 * rightToLeft > letters ? "rtl" : "ltr";
}

export const facts = (...given) => given.filter(Boolean).map((fact) => element("bdi", {}, fact));

export function action(act, attributes, ...children) {
  const button = element("button", { type: "button", ...attributes }, ...children);
  button.addEventListener("click", act);
  return button;
}
