// Requests to the `review` command that served this page.

/** @import {Filter, Listing, Loading, NoteCard, NoteRef, Opened, Passage, PatientPage, Queue, Reading, RosterPage} from "./types.js" */

const GONE =
  "smokestream review is not answering. Your decisions so far are saved. " +
  "Start it again, and open the new address that it prints.";

/** What the person entered cannot be used, and the message says why. */
export class Refusal extends Error {}

/**
 * @param {string} name
 * @param {unknown} body
 * @returns {Promise<Response>}
 */
async function post(name, body) {
  const request = {
    method: "POST",
    headers: { "content-type": "application/json" },
    body: JSON.stringify(body),
  };
  const response = await fetch(`api/${name}`, request).catch(() => null);
  if (!response || response.status === 403) throw new Error(GONE);
  if (response.status === 422) throw new Refusal(await response.text());
  if (!response.ok) throw new Error(await response.text());
  return response;
}

/** @type {<T>(name: string, body: unknown) => Promise<T>} */
const ask = async (name, body) => (await post(name, body)).json();

export const api = {
  /** @type {() => Promise<Loading | Opened>} */
  overview: () => ask("overview", null),
  /** @type {(queue: Queue) => Promise<NoteCard | null>} */
  next: (queue) => ask("next", queue),
  /** @type {(note: NoteRef) => Promise<NoteCard>} */
  note: (note) => ask("note", note),
  /** @type {(note: NoteRef) => Promise<Passage>} */
  whole: (note) => ask("whole", note),
  /** @type {(note: NoteRef, queue: Queue, reading: Reading | null) => Promise<null>} */
  decide: (note, queue, reading) => ask("decide", { note, queue, reading }),
  /** @type {() => Promise<{queue: Queue, note: NoteRef | null}>} */
  undo: () => ask("undo", null),
  /** @type {(note: NoteRef) => Promise<null>} */
  skip: (note) => ask("skip", note),
  /** @type {(filter: Filter) => Promise<RosterPage>} */
  patients: (filter) => ask("patients", filter),
  /** @type {(patient_id: string, pages: number) => Promise<PatientPage>} */
  patient: (patient_id, pages) => ask("patient", { patient_id, pages }),
  /** @type {(listing: Listing, filter: Filter) => Promise<Blob>} */
  download: async (listing, filter) => (await post("download", { listing, filter })).blob(),
};
