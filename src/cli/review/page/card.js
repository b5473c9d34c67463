// One note beside the form in which its reading is accepted or changed.

import { Refusal, api } from "./api.js";
import { button, el, fill, id, key, passage } from "./dom.js";
import { LABELS, counted, labelTag } from "./words.js";

/** @import {Keys, Label, NoteCard, Queue, Reading, Shell, View} from "./types.js" */

/** @type {(months: number) => Record<Label, string>} */
const meanings = (months) => ({
  current_smoker: months ? `Smokes, or quit within ${counted(months, "month")}` : "Smokes now",
  past_smoker: months ? "Quit longer ago, or at no stated time" : "Has quit",
  smoker: "Has smoked, and may or may not now",
  non_smoker: "Never smoked, or denies smoking",
  unknown: "Nothing on the patient’s own smoking",
});

/**
 * @param {NoteCard} card
 * @param {Shell} shell
 * @returns {View}
 */
function noteText(card, shell) {
  const text = el("div", { className: "text", tabIndex: 0, role: "region", ariaLabel: "The note" });
  let isWhole = false;
  const showPassages = () =>
    fill(
      text,
      card.passages.map(passage),
      card.sentences_left_out > 0 &&
        el(
          "p",
          { className: "soft" },
          `The whole note has ${counted(card.sentences_left_out, "more mention")}.`,
        ),
    );
  const toggle = () =>
    shell.attempt(async () => {
      if (isWhole) showPassages();
      else fill(text, passage(await api.whole(card.note)));
      isWhole = !isWhole;
      whole.ariaPressed = String(isWhole);
      text.querySelector(".deciding, .mention")?.scrollIntoView({ block: "nearest" });
    });
  const whole = button("quiet", toggle, "Whole note ", key("W"));
  whole.ariaPressed = "false";
  showPassages();
  const remarks = [
    !card.has_keyword && "No word for smoking was found, so this is the whole note.",
    card.is_field && "This is the value of a form field.",
    card.copies > 0 && `The same words are in ${counted(card.copies, "other note")}.`,
  ].filter(Boolean);
  const content = el(
    "article",
    { className: "panel note" },
    el(
      "header",
      {},
      el("h2", {}, "Patient ", id(card.note.patient_id)),
      el(
        "span",
        { className: "soft" },
        "Note ",
        id(card.note.note_id),
        ` · ${card.date ?? "undated"}`,
      ),
      whole,
    ),
    text,
    remarks.length > 0 && el("footer", { className: "soft" }, remarks.join(" ")),
  );
  const scroll = (/** @type {number} */ top) => () => text.scrollBy({ top });
  return { content, keys: { w: toggle, j: scroll(120), k: scroll(-120) }, focus: text };
}

/** @type {(card: NoteCard) => HTMLElement} */
function classifiersReading({ read, particulars, confidence }) {
  // Rounded down, since nothing is certain.
  const sure = confidence === null ? [] : [`${Math.min(99, Math.floor(100 * confidence))}% sure`];
  return el(
    "p",
    { className: "read" },
    el("span", { className: "soft" }, "Read as "),
    labelTag(read.label, read.never),
    el("span", { className: "soft" }, [...particulars, ...sure].join(" · ")),
  );
}

/**
 * @param {NoteCard} card
 * @param {Shell} shell
 * @param {(reading: Reading) => Promise<void>} save
 * @param {HTMLElement[]} actions
 * @returns {View}
 */
function readingForm(card, shell, save, actions) {
  const start = card.reviewed ?? card.read;
  const labels = /** @type {Label[]} */ (Object.keys(LABELS));
  const radios = labels.map((value) =>
    el("input", { type: "radio", name: "label", value, checked: value === start.label }),
  );
  const box = (/** @type {boolean} */ checked) => el("input", { type: "checkbox", checked });
  const field = (/** @type {string} */ value, /** @type {string} */ placeholder) =>
    el("input", {
      type: "text",
      value,
      placeholder,
      autocomplete: "off",
      spellcheck: false,
      maxLength: 20,
    });
  const [never, recent] = [box(start.never), box(start.recently_quit)];
  const [packYears, quitDate] = [
    field(start.pack_years, "none"),
    field(start.quit_date, "YYYY or YYYY-MM"),
  ];
  const neverRow = el("label", { className: "check" }, never, "Has never smoked", key("N"));
  const recentRow = el(
    "label",
    { className: "check" },
    recent,
    "Has quit, but only recently",
    key("R"),
  );
  const refusal = el("p", { className: "refusal", role: "alert" });
  const submit = el("button", { type: "submit", className: "primary" });

  /** @type {() => Reading} */
  const reading = () => ({
    label: labels[radios.findIndex((it) => it.checked)] ?? start.label,
    never: never.checked,
    recently_quit: recent.checked,
    pack_years: packYears.value,
    quit_date: quitDate.value,
  });
  const update = () => {
    const { label } = reading();
    neverRow.hidden = never.disabled = label !== "non_smoker";
    recentRow.hidden = recent.disabled =
      label !== "current_smoker" || shell.overview.quit_months === 0;
    packYears.readOnly = label === "non_smoker" || label === "unknown";
    quitDate.readOnly = label !== "past_smoker" && (recent.disabled || !recent.checked);
    for (const input of [packYears, quitDate]) input.tabIndex = input.readOnly ? -1 : 0;
    const isAsRead = Object.entries(reading()).every(
      ([name, it]) => it === card.read[/** @type {keyof Reading} */ (name)],
    );
    fill(submit, isAsRead ? "Accept " : "Save change ", key("Enter"));
    fill(refusal);
  };
  const send = () =>
    shell.attempt(() =>
      save(reading()).catch((error) => {
        if (!(error instanceof Refusal)) throw error;
        fill(refusal, error.message);
      }),
    );
  const meaning = meanings(shell.overview.quit_months);
  const choice = (/** @type {Label} */ label, /** @type {number} */ at) =>
    el(
      "label",
      { className: `choice ${label}` },
      radios[at],
      key(String(at + 1)),
      el("b", {}, LABELS[label]),
      el("small", {}, meaning[label]),
    );
  const content = el(
    "form",
    {
      className: "panel reading",
      oninput: update,
      onsubmit: (/** @type {Event} */ event) => (event.preventDefault(), send()),
    },
    classifiersReading(card),
    el("fieldset", { ariaLabel: "What the note says" }, labels.map(choice)),
    el("div", { className: "checks" }, neverRow, recentRow),
    el(
      "div",
      { className: "figures" },
      el("label", {}, el("span", {}, "Pack-years ", key("P")), packYears),
      el("label", {}, el("span", {}, "Quit date ", key("Q")), quitDate),
    ),
    refusal,
    el("div", { className: "actions" }, submit, actions),
  );
  update();
  // A field that does not apply still takes the keys, or a year typed into it would choose labels.
  const explainIfShut = (/** @type {HTMLInputElement} */ input, /** @type {string} */ needs) => {
    input.onfocus = () => input.readOnly && fill(refusal, `Press Esc, and first choose ${needs}.`);
    input.onkeydown = (event) =>
      void (input.readOnly && event.key === "Enter" && event.preventDefault());
  };
  explainIfShut(packYears, "one of the three kinds of smoker");
  explainIfShut(quitDate, "Past smoker, or a recent quit");
  const edit = (/** @type {HTMLInputElement} */ input) => () => (input.focus(), input.select());
  /** @type {Keys} */
  const keys = {
    Enter: send,
    n: () => never.click(),
    r: () => recent.click(),
    p: edit(packYears),
    q: edit(quitDate),
  };
  radios.forEach((radio, at) => (keys[at + 1] = () => radio.click()));
  return { content, keys };
}

/**
 * @param {NoteCard} card
 * @param {Shell} shell
 * @param {{queue: Queue, then: () => Promise<void>, actions: HTMLElement[]}} use
 * @returns {View}
 */
export function noteCard(card, shell, { queue, then, actions }) {
  const text = noteText(card, shell);
  const form = readingForm(
    card,
    shell,
    (reading) => api.decide(card.note, queue, reading).then(then),
    actions,
  );
  const content = el("div", { className: "card" }, text.content, form.content);
  return { content, keys: { ...text.keys, ...form.keys }, focus: text.focus };
}
