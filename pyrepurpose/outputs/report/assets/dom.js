// Element construction. Data enters the page through text nodes only, never as markup.

import { readSelection, saveSelection } from "./selection.js";

const isRenderable = (value) => value !== null && value !== undefined && value !== false;

/** Replace the children of `element`. Nested arrays are flattened; null, undefined and false are skipped. */
export function setChildren(element, ...children) {
  element.replaceChildren(...children.flat(Infinity).filter(isRenderable));
}

/** An attribute named `on<event>` adds a listener. A null, undefined or false attribute is omitted. */
function initializeElement(element, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (name.startsWith("on")) element.addEventListener(name.slice(2), value);
    else if (isRenderable(value)) element.setAttribute(name, value);
  }
  setChildren(element, children);
  return element;
}

export function createElement(tagName, attributes = {}, ...children) {
  return initializeElement(document.createElement(tagName), attributes, children);
}

export function createSvgElement(tagName, attributes = {}, ...children) {
  return initializeElement(document.createElementNS("http://www.w3.org/2000/svg", tagName), attributes, children);
}

export const createDiv = (className, ...children) => createElement("div", { class: className }, children);
export const createSubheading = (text) => createElement("h3", {}, text);
export const createSmallText = (text) => createElement("small", {}, text);
export const createNote = (...children) => createElement("p", { class: "note" }, children);
export const createWarning = (text) => createElement("p", { class: "warning" }, text);
export const createEmptyState = (text) => createElement("p", { class: "empty-state" }, text);
export const createBadge = (text, className = "") => createElement("span", { class: `badge ${className}` }, text);

export function createCard(title, caption, ...children) {
  return createElement(
    "section",
    { class: "card" },
    createElement("h2", {}, title),
    caption && createNote(caption),
    children,
  );
}

export function createSearchInput(label, oninput) {
  return createElement("input", { type: "search", placeholder: label, "aria-label": label, oninput });
}

/** Make `element` the only descendant of `container` with `aria-current`. */
export function markCurrent(container, element) {
  container.querySelector("[aria-current]")?.removeAttribute("aria-current");
  element.setAttribute("aria-current", "true");
}

/**
 * Create a drop-down list, followed by the content for its selected value.
 * @param {string} label
 * @param {string} key The key of the selected value in the URL fragment.
 * @param {string[]} values
 * @param {(value: string) => any} renderContent Returns children, or a promise of them.
 * @param {(value: string) => string} formatOption
 */
export async function createDropdown(label, key, values, renderContent, formatOption = String) {
  const content = createDiv("");
  const options = values.map((value) => createElement("option", { value }, formatOption(value)));
  const select = createElement("select", { onchange: handleChange }, options);

  async function updateContent() {
    const value = select.value;
    const children = await renderContent(value);
    if (value === select.value) setChildren(content, children);
  }

  function handleChange() {
    saveSelection({ [key]: select.value });
    return updateContent();
  }

  if (values.includes(readSelection(key))) select.value = readSelection(key);
  await updateContent();
  return [createDiv("controls", createElement("label", {}, `${label} `, select)), content];
}
