// The frame around the screens: loading, tabs, keys, undoing and faults.

import { api } from "./api.js";
import { button, byId, el, empty, fill, key } from "./dom.js";
import { patientScreen } from "./patient.js";
import { queueScreen } from "./queue.js";
import { rosterScreen } from "./roster.js";
import { counted, number } from "./words.js";

/** @import {Keys, Opened, Place, Shell, View} from "./types.js" */

const TABS = /** @type {const} */ ([
  ["sample", "Measure", "m"],
  ["teaching", "Teach", "t"],
  ["cohort", "Cohort", "c"],
  ["screening", "Screening list", "l"],
]);
const POLL_MS = 250;

const [screen, fault, notice] = [byId("screen"), byId("fault"), byId("notice")];
const undoButton = /** @type {HTMLButtonElement} */ (byId("undo"));
const help = /** @type {HTMLDialogElement} */ (byId("keys"));

/** @type {Keys} */
let screenKeys = {};
let isBusy = false;

/** @param {unknown} error */
function fail(error) {
  fill(fault, error instanceof Error ? error.message : String(error));
  fault.hidden = false;
}

/**
 * A key that is pressed meanwhile is dropped, since it was meant for a note that is not yet shown.
 * @param {() => Promise<unknown>} work
 */
async function attempt(work) {
  if (isBusy) return;
  isBusy = true;
  screen.ariaBusy = "true";
  await work().then(() => (fault.hidden = true), fail);
  isBusy = false;
  screen.ariaBusy = "false";
}

/** @type {() => Promise<Opened>} */
async function whenOpened() {
  for (;;) {
    const answer = await api.overview();
    if ("ready" in answer) return answer;
    const bar = el("progress", answer.bytes ? { value: answer.bytes_read, max: answer.bytes } : {});
    bar.ariaLabel = "Notes read";
    fill(
      screen,
      empty("Reading the notes", bar, el("p", {}, "A million notes take about a minute.")),
    );
    await new Promise((resolve) => setTimeout(resolve, POLL_MS));
  }
}

/** @type {(opened: Opened, place: Place) => void} */
function showFrame({ ready, rejected, is_of_samples }, place) {
  const current = place.screen === "patient" ? place.from : place.screen;
  const tab = (/** @type {(typeof TABS)[number]} */ [name, title, letter]) =>
    Object.assign(button("tab", open(name), `${title} `, key(letter.toUpperCase())), {
      ariaCurrent: name === current ? "page" : null,
    });
  fill(byId("tabs"), TABS.map(tab));
  fill(
    byId("saved"),
    ready.decisions > 0 && `${counted(ready.decisions, "decision")} saved in ${ready.work_file}`,
  );
  undoButton.disabled = ready.decisions === 0;
  fill(
    notice,
    is_of_samples &&
      "These are invented sample charts. To review your own, run smokestream review with your files.",
    rejected > 0 &&
      `Rows or files that could not be read, and are left out: ${number(rejected)}. The terminal says which, and why.`,
  );
  notice.hidden = !notice.hasChildNodes();
}

/** @type {(place: Place, shell: Shell) => Promise<View> | View} */
function viewOf(place, shell) {
  if (shell.overview.notes === 0) {
    return {
      content: empty(
        "These files hold no notes",
        el(
          "p",
          {},
          "Check the terminal for rows that could not be read, and for the names of the columns.",
        ),
      ),
      keys: {},
    };
  }
  switch (place.screen) {
    case "sample":
    case "teaching":
      return queueScreen(place.screen, place.note, shell);
    case "patient":
      return patientScreen(place, shell);
    default:
      return rosterScreen(place.screen, place.patient, shell);
  }
}

/** @type {Shell["go"]} */
async function go(place, how = "push") {
  const opened = await whenOpened();
  const view = await viewOf(place, { overview: opened.ready, go, attempt, fail });
  showFrame(opened, place);
  fill(screen, view.content);
  screenKeys = view.keys;
  undoButton.disabled &&= !screenKeys.u;
  screen.scrollTop = 0;
  (view.focus ?? screen).focus();
  // The browser writes its history to the disk, so that gets no id.
  const remembered = { screen: place.screen === "patient" ? place.from : place.screen };
  history[how === "push" ? "pushState" : "replaceState"](remembered, "");
}

/** @type {(name: (typeof TABS)[number][0]) => () => unknown} */
const open = (name) => () => attempt(() => go({ screen: name }));

const undo = () =>
  attempt(async () => {
    if (undoButton.disabled) return;
    const { queue, note } = await api.undo();
    const from = history.state?.screen === "screening" ? "screening" : "cohort";
    if (queue !== "patient") await go({ screen: queue, note: note ?? undefined }, "replace");
    else
      await go(
        note ? { screen: "patient", patient: note.patient_id, from } : { screen: from },
        "replace",
      );
  });

/** @type {Keys} */
const frameKeys = {
  u: undo,
  "?": () => help.showModal(),
  ...Object.fromEntries(TABS.map(([name, , letter]) => [letter, open(name)])),
};

/** @param {KeyboardEvent} event */
function onKey(event) {
  const { target } = event;
  if (event.ctrlKey || event.metaKey || event.altKey || help.open) return;
  // A key that is held down must not accept, or undo, one note after another.
  if (event.repeat && ["Enter", "u", "s"].includes(event.key)) return event.preventDefault();
  if (target instanceof HTMLInputElement && ["text", "search"].includes(target.type)) {
    if (event.key === "Escape") screen.focus();
    return;
  }
  if (event.key === "Enter" && target instanceof HTMLButtonElement) return;
  const name = event.key.length === 1 ? event.key.toLowerCase() : event.key;
  const act = screenKeys[name] ?? frameKeys[name];
  if (!act) return;
  event.preventDefault();
  if (!isBusy) act();
}

/** @type {(event: Event, selector: string) => boolean} */
const within = ({ target }, selector) =>
  target instanceof Element && target.closest(selector) !== null;

const resume = () => attempt(() => go(history.state ?? { screen: "sample" }, "replace"));

document.addEventListener("keydown", onKey);
window.addEventListener("popstate", resume);
// A click leaves the focus where it was, so that Enter still saves.
document.addEventListener(
  "mousedown",
  (event) => within(event, "button") && event.preventDefault(),
);
// The second half of a double click would land on the next note.
document.addEventListener(
  "click",
  (event) => {
    if (event.detail < 2 || !within(event, ".actions, #undo")) return;
    event.preventDefault();
    event.stopPropagation();
  },
  true,
);
undoButton.onclick = () => (screenKeys.u ?? undo)();
byId("show-keys").onclick = () => help.showModal();
byId("hide-keys").onclick = () => help.close();
resume();
