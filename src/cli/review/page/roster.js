// The cohort and the screening list.

import { api } from "./api.js";
import { button, el, empty, fill, id, key, moveFocus } from "./dom.js";
import { LABELS, RESULTS, capitalised, counted, labelTag, number, resultTag } from "./words.js";

/** @import {Filter, Label, Listing, Result, RosterPage, Shell, Summary, View} from "./types.js" */
/** @import {Child} from "./dom.js" */

/** @type {() => Filter} */
const unfiltered = () => ({
  search: "",
  status: null,
  result: null,
  only_conflicts: false,
  page: 0,
});

/** Kept while a patient's page is open. */
const filters = { cohort: unfiltered(), screening: unfiltered() };

/** @typedef {[title: string, cell: (row: Summary) => Child]} Column */

/** @type {Column[]} */
const HISTORY = [
  ["Status", ({ latest }) => labelTag(latest?.status ?? "unknown", latest?.never)],
  ["Pack-years", (row) => row.pack_years_in_words],
  ["Quit", (row) => row.quit_in_words],
];

/** @type {Column} */
const CONFLICT = [
  "Conflicts",
  ({ conflicts }) =>
    conflicts && el("span", { className: "pill conflict" }, counted(conflicts.length, "conflict")),
];

/** @type {Record<Listing, Column[]>} */
const COLUMNS = {
  cohort: [...HISTORY, ["Last borne out", (row) => row.latest?.as_of], CONFLICT],
  screening: [
    ["Result", ({ screening }) => screening && resultTag(screening.result)],
    ...HISTORY,
    [
      "Why",
      ({ screening }) =>
        el("span", { className: "soft" }, capitalised(screening?.reasons.join("; ") ?? "")),
    ],
  ],
};

/** @type {(listing: Listing, filter: Filter) => Promise<void>} */
async function download(listing, filter) {
  const href = URL.createObjectURL(await api.download(listing, filter));
  el("a", { href, download: `${listing}.csv` }).click();
  URL.revokeObjectURL(href);
}

/**
 * @param {Listing} listing
 * @param {Summary[]} rows
 * @param {(patient: string) => unknown} open
 */
function table(listing, rows, open) {
  const row = (/** @type {Summary} */ it) =>
    el(
      "tr",
      { onclick: () => open(it.patient_id) },
      el(
        "th",
        { scope: "row" },
        el(
          "button",
          { type: "button", className: "link", value: it.patient_id },
          id(it.patient_id),
        ),
      ),
      COLUMNS[listing].map(([, cell]) => el("td", {}, cell(it))),
    );
  const titles = ["Patient", ...COLUMNS[listing].map(([title]) => title)];
  return el(
    "table",
    {},
    el(
      "thead",
      {},
      el(
        "tr",
        {},
        titles.map((it) => el("th", { scope: "col" }, it)),
      ),
    ),
    el("tbody", {}, rows.map(row)),
  );
}

/**
 * The buttons that narrow the list, and a function that brings them up to date.
 * @param {Listing} listing
 * @param {(change: Partial<Filter>) => unknown} narrow
 * @returns {[HTMLElement[], (page: RosterPage) => void]}
 */
function chips(listing, narrow) {
  const [filter, name] = [filters[listing], listing === "cohort" ? "status" : "result"];
  const kinds = Object.entries(listing === "cohort" ? LABELS : RESULTS).map(([kind, title]) => {
    const isOn = () => (filter.status ?? filter.result) === kind;
    const count = el("span", { className: "soft" });
    return {
      kind,
      isOn,
      count,
      chip: button("chip", () => narrow({ [name]: isOn() ? null : kind }), `${title} `, count),
    };
  });
  const conflicts = button(
    "chip",
    () => narrow({ only_conflicts: !filter.only_conflicts }),
    "With conflicts",
  );
  const update = (/** @type {RosterPage} */ page) => {
    const counts = { ...page.by_status, ...page.by_result };
    for (const { kind, isOn, count, chip } of kinds) {
      chip.ariaPressed = String(isOn());
      fill(count, number(counts[/** @type {Label | Result} */ (kind)] ?? 0));
    }
    conflicts.ariaPressed = String(filter.only_conflicts);
  };
  return [[...kinds.map((it) => it.chip), conflicts], update];
}

/** @type {(listing: Listing, asOf: string | null) => [string, string]} */
const titles = (listing, asOf) =>
  listing === "cohort"
    ? [
        "Cohort",
        `Each patient’s smoking history from ${asOf ? `the notes up to ${asOf}, and any with no date` : "all the notes"}.`,
      ]
    : [
        "Screening list",
        `Against the USPSTF 2021 criteria on ${asOf}. This is a list for review, not a clinical decision.`,
      ];

/**
 * @param {Listing} listing
 * @param {string | undefined} cameFrom The patient whose page was open.
 * @param {Shell} shell
 * @returns {Promise<View>}
 */
export async function rosterScreen(listing, cameFrom, shell) {
  if (listing === "screening" && !shell.overview.has_screening) {
    const help = el(
      "p",
      {},
      "Stop the review, and start it again with a file of patient_id and birth_date:",
    );
    return {
      content: empty(
        "The screening list needs birth dates",
        help,
        el("code", {}, "smokestream review FILE... --birth-dates people.csv"),
      ),
      keys: {},
    };
  }
  const filter = filters[listing];
  const open = (/** @type {string} */ patient) =>
    shell.attempt(() => shell.go({ screen: "patient", patient, from: listing }));
  const narrow = (/** @type {Partial<Filter>} */ change) => (
    Object.assign(filter, { page: 0 }, change),
    load().catch(shell.fail)
  );
  const turn = (/** @type {number} */ step) => () =>
    narrow({ page: Math.max(0, filter.page + step) });
  const save = () => shell.attempt(() => download(listing, filter));
  const [list, range] = [
    el("div", { className: "panel list" }),
    el("span", { className: "soft", role: "status" }),
  ];
  const [previous, next] = [
    button("", turn(-1), key("←"), " Previous"),
    button("", turn(1), "Next ", key("→")),
  ];
  const [buttons, updateChips] = chips(listing, narrow);

  let [asked, loading] = [0, Promise.resolve()];
  const load = () => (loading = show(++asked));
  const show = async (/** @type {number} */ request) => {
    const page = await api.patients(filter);
    if (request !== asked) return;
    const first = page.page * page.page_rows;
    filter.page = page.page;
    updateChips(page);
    const none = () =>
      empty("No patient matches", el("p", {}, "Change the search, or switch a filter off."));
    fill(list, page.matching ? table(listing, page.rows, open) : none());
    list.scrollTop = 0;
    fill(
      range,
      page.matching > 0 &&
        `${number(first + 1)} to ${number(first + page.rows.length)} of ${counted(page.matching, "patient")}`,
    );
    [previous.disabled, next.disabled] = [first === 0, first + page.rows.length >= page.matching];
  };
  await load();

  const links = () => [...list.querySelectorAll("button")];
  /** @type {HTMLInputElement} */
  const search = el("input", {
    type: "search",
    value: filter.search,
    placeholder: "Search by id",
    ariaLabel: "Search by id",
    autocomplete: "off",
    spellcheck: false,
    oninput: () => narrow({ search: search.value }),
    onkeydown: (event) => {
      if (event.key === "Enter") loading.then(() => links()[0]?.click(), shell.fail);
      if (event.key === "ArrowDown") links()[0]?.focus();
    },
  });
  const [title, purpose] = titles(listing, shell.overview.as_of);
  const content = el(
    "div",
    { className: "roster" },
    el(
      "header",
      { className: "heading" },
      el("div", {}, el("h1", {}, title), el("p", { className: "soft" }, purpose)),
      button("", save, "Download CSV ", key("D")),
    ),
    el(
      "div",
      { className: "filters" },
      el("span", { className: "search" }, search, key("/")),
      buttons,
    ),
    list,
    el("footer", { className: "pager" }, range, previous, next),
  );
  const [down, up] = [() => moveFocus(list, "button", 1), () => moveFocus(list, "button", -1)];
  const keys = {
    "/": () => search.focus(),
    d: save,
    j: down,
    k: up,
    ArrowDown: down,
    ArrowUp: up,
    ArrowLeft: turn(-1),
    ArrowRight: turn(1),
  };
  return { content, keys, focus: links().find((it) => it.value === cameFrom) };
}
