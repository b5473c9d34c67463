// The two queues: the random sample, for measuring, and the least confident notes, for teaching.

import { api } from "./api.js";
import { noteCard } from "./card.js";
import { button, el, empty, key } from "./dom.js";
import { counted, number, percent } from "./words.js";

/** @import {Keys, NoteRef, Overview, Shell, View} from "./types.js" */

/** The notes skipped since the last decision, which an undoing brings back first. */
const skipped = { since: 0, notes: /** @type {NoteRef[]} */ ([]) };

const PURPOSES = {
  sample: [
    "Measure",
    "A random sample of your notes. Say what each note says by itself. These are never trained on.",
  ],
  teaching: [
    "Teach",
    "The notes that the classifier is least sure of, each wording once. These train your site’s model.",
  ],
};

/** @type {(overview: Overview) => HTMLElement} */
function accuracyFigure({ accuracy }) {
  const [low, high] = accuracy?.accuracy_ci95 ?? [0, 1];
  return el(
    "div",
    { className: "figure", id: "accuracy" },
    el("span", {}, "Accuracy ", el("b", {}, accuracy ? percent(accuracy.accuracy) : "–")),
    el(
      "small",
      {},
      accuracy
        ? `95% interval ${percent(low)} to ${percent(high)}, weighted to ${counted(accuracy.notes, "note")}`
        : "Shown after the first few notes of the sample",
    ),
  );
}

/** @type {(queue: "sample" | "teaching", overview: Overview) => HTMLElement} */
function heading(queue, overview) {
  const [{ done, total }, [title, purpose]] = [overview[queue], PURPOSES[queue]];
  return el(
    "header",
    { className: "heading" },
    el("div", {}, el("h1", {}, title), el("p", { className: "soft" }, purpose)),
    el(
      "div",
      { className: "figure", id: "progress" },
      el("span", {}, el("b", {}, number(done)), ` of ${number(total)}`),
      el("progress", { value: done, max: Math.max(total, 1), ariaLabel: "Notes done" }),
    ),
    accuracyFigure(overview),
  );
}

/** @type {(queue: "sample" | "teaching", overview: Overview) => HTMLElement} */
function finished(queue, overview) {
  const command = (/** @type {string} */ name, rest = "") =>
    el("code", {}, `smokestream ${name} FILE... ${overview.work_file}${rest}`);
  if (overview[queue].total === 0) {
    return empty(
      "Nothing to label here",
      el("p", {}, "No note outside the random sample has a word for smoking."),
    );
  }
  return queue === "sample"
    ? empty(
        "The sample is labelled",
        el("p", {}, "For the full report, run this with your files and options:"),
        command("evaluate", " --html report.html"),
      )
    : empty(
        "The queue is done",
        el("p", {}, "To train a model, run this with your files and options:"),
        command("train", " --out site-model.json"),
      );
}

/**
 * @param {"sample" | "teaching"} queue
 * @param {NoteRef | undefined} note One to go back to.
 * @param {Shell} shell
 * @returns {Promise<View>}
 */
export async function queueScreen(queue, note, shell) {
  const card = await (note ? api.note(note) : api.next(queue));
  const top = heading(queue, shell.overview);
  const then = () => shell.go({ screen: queue }, "replace");
  if (queue !== "teaching" || shell.overview.decisions !== skipped.since) skipped.notes = [];
  skipped.since = shell.overview.decisions;
  const unskip = () =>
    shell.attempt(() => shell.go({ screen: queue, note: skipped.notes.pop() }, "replace"));
  /** @type {Keys} */
  const keys = skipped.notes.length > 0 ? { u: unskip } : {};
  if (!card) return { content: el("div", {}, top, finished(queue, shell.overview)), keys };
  const skip = () =>
    shell.attempt(() => api.skip(card.note).then(() => (skipped.notes.push(card.note), then())));
  if (queue === "teaching") keys.s = skip;
  const view = noteCard(card, shell, {
    queue,
    then,
    actions: keys.s ? [button("", skip, "Skip ", key("S"))] : [],
  });
  return {
    ...view,
    content: el("div", { className: "queue" }, top, view.content),
    keys: { ...view.keys, ...keys },
  };
}
