// The shapes of the server's answers, for the type checker. The browser never loads this file.

/**
 * @typedef {"current_smoker" | "past_smoker" | "smoker" | "non_smoker" | "unknown"} Label
 * @typedef {"meets" | "does_not_meet" | "cannot_be_judged"} Result
 * @typedef {"sample" | "teaching" | "patient"} Queue
 * @typedef {"cohort" | "screening"} Listing
 * @typedef {{patient_id: string, note_id: string, row: number}} NoteRef
 * @typedef {{text: string, role: "around" | "mention" | "deciding", is_cue: boolean}[]} Passage
 * @typedef {{label: Label, never: boolean, recently_quit: boolean, pack_years: string, quit_date: string}} Reading
 *
 * @typedef {object} NoteCard
 * @property {NoteRef} note
 * @property {string | null} date
 * @property {boolean} is_field
 * @property {boolean} has_keyword
 * @property {number | null} confidence
 * @property {Reading} read
 * @property {string[]} particulars
 * @property {Reading | null} reviewed
 * @property {Passage[]} passages
 * @property {number} sentences_left_out
 * @property {number} copies
 *
 * @typedef {object} Overview
 * @property {number} notes
 * @property {number} patients
 * @property {string} classifier
 * @property {number} quit_months
 * @property {string | null} as_of
 * @property {boolean} has_screening
 * @property {string} work_file
 * @property {number} decisions
 * @property {{done: number, total: number}} sample
 * @property {{done: number, total: number}} teaching
 * @property {{accuracy: number, accuracy_ci95: [number, number], notes: number, labelled: number} | null} accuracy
 *
 * @typedef {{bytes_read: number, bytes: number | null}} Loading
 * @typedef {{ready: Overview, rejected: number, is_of_samples: boolean}} Opened
 *
 * @typedef {object} Summary
 * @property {string} patient_id
 * @property {string[]} [merged_from]
 * @property {{status: Label, as_of?: string, note_id: string, never?: boolean}} [latest]
 * @property {string} [pack_years_note_id]
 * @property {string[]} [pack_years_other_note_ids]
 * @property {string} [quit_date_note_id]
 * @property {{note_id: string}} [last_smoking]
 * @property {{kind: string, note_ids: string[]}[]} [conflicts]
 * @property {string | null} pack_years_in_words
 * @property {string | null} quit_in_words
 * @property {{result: Result, reasons: string[], age?: number} | null} screening
 *
 * @typedef {{search: string, status: Label | null, result: Result | null, only_conflicts: boolean, page: number}} Filter
 *
 * @typedef {object} RosterPage
 * @property {number} matching
 * @property {number} page
 * @property {number} page_rows
 * @property {Partial<Record<Label, number>>} by_status
 * @property {Partial<Record<Result, number>>} by_result
 * @property {Summary[]} rows
 *
 * @typedef {object} Quoted
 * @property {NoteRef} note
 * @property {string | null} date
 * @property {Label} label
 * @property {boolean} never
 * @property {string[]} particulars
 * @property {boolean} is_reviewed
 * @property {boolean} is_silent
 * @property {boolean} is_later
 * @property {Passage[]} quotes
 *
 * @typedef {{summary: Summary, notes: Quoted[], silent_notes: number, earlier_notes: number}} PatientPage
 *
 * @typedef {{screen: "sample" | "teaching", note?: NoteRef}
 *   | {screen: Listing, patient?: string}
 *   | {screen: "patient", patient: string, from: Listing, note?: NoteRef}} Place
 *
 * @typedef {Record<string, () => unknown>} Keys
 * @typedef {{content: HTMLElement, keys: Keys, focus?: HTMLElement | null}} View
 *
 * @typedef {object} Shell
 * @property {Overview} overview
 * @property {(place: Place, how?: "push" | "replace") => Promise<void>} go
 * @property {(work: () => Promise<unknown>) => Promise<void>} attempt Runs one thing at a time, and shows its failure.
 * @property {(error: unknown) => void} fail
 */

export {};
