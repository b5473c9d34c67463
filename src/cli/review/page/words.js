// Labels, results and numbers as the page says them.

import { el } from "./dom.js";

/** @import {Label, Result} from "./types.js" */

/** @type {Record<Label, string>} */
export const LABELS = {
  current_smoker: "Current smoker",
  past_smoker: "Past smoker",
  smoker: "Smoker, time unclear",
  non_smoker: "Non-smoker",
  unknown: "Not stated",
};

/** @type {Record<Result, string>} */
export const RESULTS = {
  meets: "Meets",
  cannot_be_judged: "Cannot be judged",
  does_not_meet: "Does not meet",
};

/** @type {Record<string, string>} */
export const CONFLICTS = {
  ever_smoked: "Whether the patient has ever smoked",
  status: "Whether the patient smokes now",
  quit_date: "When the patient quit",
  pack_years: "How much the patient has smoked",
  merge: "A merge into another patient was refused",
};

/** @type {(label: Label, never?: boolean) => HTMLElement} */
export const labelTag = (label, never) =>
  el("span", { className: `tag ${label}` }, never ? "Never smoked" : LABELS[label]);

/** @type {(result: Result) => HTMLElement} */
export const resultTag = (result) => el("span", { className: `pill ${result}` }, RESULTS[result]);

/** @type {(count: number) => string} */
export const number = (count) => count.toLocaleString("en");

/** @type {(count: number, noun: string) => string} */
export const counted = (count, noun) => `${number(count)} ${noun}${count === 1 ? "" : "s"}`;

/** @type {(share: number) => string} */
export const percent = (share) => `${(100 * share).toFixed(1)}%`;

/** @type {(text: string) => string} */
export const capitalised = (text) => text.charAt(0).toUpperCase() + text.slice(1);
