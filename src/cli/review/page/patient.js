// One patient: each fact with its quote, the conflicts side by side, and the timeline.

import { api } from "./api.js";
import { noteCard } from "./card.js";
import { button, el, id, key, moveFocus, passage } from "./dom.js";
import { CONFLICTS, capitalised, counted, labelTag, resultTag } from "./words.js";

/** @import {Listing, NoteRef, PatientPage, Quoted, Shell, View} from "./types.js" */
/** @import {Child} from "./dom.js" */

/** What was unfolded stays so while one patient is open. */
let unfolded = { patient: "", pages: 1, showsSilent: false };

/** @type {(it: Quoted) => HTMLElement} */
const source = (it) => el("small", {}, `${it.date ?? "Undated"} · note `, id(it.note.note_id));

/** @type {(it: Quoted) => HTMLElement} */
const reading = (it) =>
  el(
    "p",
    { className: "read" },
    labelTag(it.label, it.never),
    el(
      "span",
      { className: "soft" },
      it.particulars.filter((part) => part !== "corrected").join(" · "),
    ),
    it.is_reviewed &&
      el(
        "span",
        { className: "pill reviewed" },
        it.particulars.includes("corrected") ? "Corrected" : "Checked",
      ),
    it.is_later && el("span", { className: "pill" }, "After the day of this history"),
  );

/** @type {(page: PatientPage, ids: (string | undefined)[]) => Quoted[]} */
const cited = (page, ids) => page.notes.filter((it) => ids.includes(it.note.note_id));

/** @type {(page: PatientPage) => HTMLElement} */
function facts(page) {
  const { latest, screening, ...history } = page.summary;
  /** @type {(title: string, value: Child, ids: (string | undefined)[], more?: Child) => HTMLElement} */
  const fact = (title, value, ids, more) =>
    el(
      "section",
      { className: "panel fact" },
      el("h2", {}, title),
      el("p", { className: value ? "value" : "value soft" }, value || "Not stated"),
      more,
      cited(page, value ? ids : []).map((it) => el("div", {}, it.quotes.map(passage), source(it))),
    );
  const reasons = screening?.reasons.map((it) => el("li", {}, capitalised(it)));
  const disputed = (/** @type {string} */ kind) =>
    history.conflicts?.find((it) => it.kind === kind)?.note_ids;
  // With no date of its own, a quit lies between these two notes.
  const bounds = disputed("quit_date") ?? [history.last_smoking?.note_id, latest?.note_id];
  const quitIds = history.quit_date_note_id ? [history.quit_date_note_id] : bounds;
  return el(
    "div",
    { className: "facts" },
    fact("Status", latest && labelTag(latest.status, latest.never), [latest?.note_id]),
    fact("Pack-years", history.pack_years_in_words, [
      history.pack_years_note_id,
      ...(history.pack_years_other_note_ids ?? []),
    ]),
    fact("Quit", history.quit_in_words, quitIds),
    screening && fact("Lung screening", resultTag(screening.result), [], el("ul", {}, reasons)),
  );
}

/** @type {(page: PatientPage, correct: (it: Quoted) => HTMLElement) => HTMLElement[]} */
function conflicts(page, correct) {
  const side = (/** @type {Quoted} */ it) =>
    el(
      "div",
      { className: "side" },
      reading(it),
      it.quotes.map(passage),
      el("footer", {}, source(it), correct(it)),
    );
  return (page.summary.conflicts ?? []).map(({ kind, note_ids }) =>
    el(
      "section",
      { className: "panel disagreement" },
      el("h2", {}, el("span", { className: "pill conflict" }, "Conflict"), CONFLICTS[kind] ?? kind),
      el("div", { className: "sides" }, cited(page, note_ids).map(side)),
    ),
  );
}

/** @type {(notes: Quoted[], correct: (it: Quoted) => HTMLElement) => HTMLElement} */
function timeline(notes, correct) {
  const entry = (/** @type {Quoted} */ it) =>
    el(
      "li",
      { className: it.label },
      el(
        "div",
        { className: "when" },
        el("b", {}, it.date ?? "Undated"),
        el("small", {}, id(it.note.note_id)),
      ),
      el("div", { className: "what" }, reading(it), it.quotes.map(passage)),
      correct(it),
    );
  return notes.length
    ? el("ol", { className: "timeline" }, notes.map(entry))
    : el("p", { className: "soft" }, "No note says anything on smoking.");
}

/**
 * @param {NoteRef} note
 * @param {Shell} shell
 * @param {() => Promise<void>} then
 * @returns {Promise<View>}
 */
async function correctionScreen(note, shell, then) {
  const card = await api.note(note);
  const back = () => shell.attempt(then);
  const withdraw = () => shell.attempt(() => api.decide(note, "patient", null).then(then));
  const actions = card.reviewed ? [button("", withdraw, "Withdraw")] : [];
  const view = noteCard(card, shell, { queue: "patient", then, actions });
  const purpose = el(
    "p",
    { className: "soft" },
    "Say what this note says by itself. The patient’s history is then worked out again.",
  );
  const top = el(
    "header",
    { className: "heading" },
    el("div", {}, el("h1", {}, "Correct a note"), purpose),
    button("", back, "Back to the patient ", key("Esc")),
  );
  return {
    ...view,
    content: el("div", { className: "queue" }, top, view.content),
    keys: { ...view.keys, Escape: back },
  };
}

/** The note that was last opened, which gets the focus back. */
let lastRow = -1;

/**
 * @param {{patient: string, from: Listing, note?: NoteRef}} place
 * @param {Shell} shell
 * @returns {Promise<View>}
 */
export async function patientScreen({ patient, from, note }, shell) {
  const show = (/** @type {NoteRef | undefined} */ it = undefined) =>
    shell.go({ screen: "patient", patient, from, note: it }, "replace");
  if (note) {
    lastRow = note.row;
    return correctionScreen(note, shell, () => show());
  }
  if (unfolded.patient !== patient) unfolded = { patient, pages: 1, showsSilent: false };
  const page = await api.patient(patient, unfolded.pages);
  const unfold = (/** @type {Partial<typeof unfolded>} */ change) => () =>
    shell.attempt(() => (Object.assign(unfolded, change), show()));
  const back = () => shell.attempt(() => shell.go({ screen: from, patient }));
  const correct = (/** @type {Quoted} */ it) =>
    Object.assign(
      button("correct", () => shell.attempt(() => show(it.note)), "Correct this note"),
      {
        value: String(it.note.row),
        ariaLabel: `Correct note ${it.note.note_id}`,
      },
    );
  const merged = page.summary.merged_from?.flatMap((it, at) => [
    at ? ", " : "With the notes of ",
    id(it),
  ]);
  const silent = button(
    "quiet",
    unfold({ showsSilent: !unfolded.showsSilent }),
    `Show ${counted(page.silent_notes, "note")} with nothing on smoking`,
  );
  silent.ariaPressed = String(unfolded.showsSilent);
  const content = el(
    "div",
    { className: "patient" },
    el(
      "header",
      { className: "heading" },
      el(
        "div",
        {},
        el("h1", {}, "Patient ", id(page.summary.patient_id)),
        merged && el("p", { className: "soft" }, merged),
      ),
      button("", back, "Back to the list ", key("Esc")),
    ),
    facts(page),
    conflicts(page, correct),
    el(
      "section",
      { className: "panel" },
      el("header", {}, el("h2", {}, "Timeline"), page.silent_notes > 0 && silent),
      page.earlier_notes > 0 &&
        button(
          "quiet",
          unfold({ pages: unfolded.pages + 1 }),
          `Show more of ${counted(page.earlier_notes, "earlier note")}`,
        ),
      timeline(
        page.notes.filter((it) => unfolded.showsSilent || !it.is_silent),
        correct,
      ),
    ),
  );
  const keys = {
    Escape: back,
    j: () => moveFocus(content, ".correct", 1),
    k: () => moveFocus(content, ".correct", -1),
  };
  const focus = /** @type {HTMLElement | null} */ (
    content.querySelector(`.correct[value="${lastRow}"]`)
  );
  lastRow = -1;
  return { content, keys, focus };
}
