// Builds elements. A string only ever becomes a text node.

/** @import {Passage} from "./types.js" */
/** @typedef {Node | string | null | undefined | false} Child */

/**
 * @template {keyof HTMLElementTagNameMap} K
 * @param {K} tag
 * @param {Partial<Omit<HTMLElementTagNameMap[K], "style">>} properties
 * @param {(Child | Child[])[]} children
 * @returns {HTMLElementTagNameMap[K]}
 */
export function el(tag, properties = {}, ...children) {
  const element = Object.assign(document.createElement(tag), properties);
  fill(element, ...children);
  return element;
}

/**
 * @param {HTMLElement} element
 * @param {(Child | Child[])[]} children
 */
export function fill(element, ...children) {
  element.replaceChildren();
  for (const child of children.flat()) if (child) element.append(child);
}

/** @type {(id: string) => HTMLElement} */
export const byId = (id) => /** @type {HTMLElement} */ (document.getElementById(id));

/** @type {(name: string) => HTMLElement} */
export const key = (name) => el("kbd", { ariaHidden: "true" }, name);

/** @type {(className: string, onclick: () => unknown, ...children: Child[]) => HTMLButtonElement} */
export const button = (className, onclick, ...children) =>
  el("button", { type: "button", className, onclick }, children);

/** @type {(text: string) => HTMLElement} An id, which cannot turn the words beside it around. */
export const id = (text) => el("bdi", { className: "id" }, text);

/** @type {(title: string, ...children: Child[]) => HTMLElement} */
export const empty = (title, ...children) =>
  el("section", { className: "empty" }, el("h1", {}, title), children);

/** @type {(pieces: Passage) => HTMLElement} */
export const passage = (pieces) =>
  el(
    "blockquote",
    { dir: "auto" },
    pieces.map(({ text, role, is_cue }) => el(is_cue ? "mark" : "span", { className: role }, text)),
  );

/**
 * Moves the focus among the elements that match `selector`.
 * @param {HTMLElement} within
 * @param {string} selector
 * @param {1 | -1} step
 */
export function moveFocus(within, selector, step) {
  const all = /** @type {HTMLElement[]} */ ([...within.querySelectorAll(selector)]);
  const at = all.findIndex((it) => it === document.activeElement);
  all[at < 0 ? 0 : at + step]?.focus();
}
