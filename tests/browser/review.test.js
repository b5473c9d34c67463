// The review page in a real browser, worked by keyboard alone.

import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { request } from "node:http";
import { after, before, test } from "node:test";

import { Session, launch } from "./session.js";

let browser;
before(async () => (browser = await launch()));
after(() => browser.close());

function check(name, body) {
  test(name, async (context) => {
    const session = new Session(browser);
    context.after(() => session.end());
    await body(session);
    assert.deepEqual(session.faults, []);
  });
}

const note = (patient_id, note_id, date, text) => ({ patient_id, note_id, date, text });
const lines = (text) => text.split("\n").filter(Boolean).map(JSON.parse);

const CLINIC = [
  note("ann", "a1", "2024-03-01", "Cough. Smokes daily, 12 pack-years. Lungs clear."),
  note("bob", "b1", "2024-03-02", "Knee pain. Never smoker."),
  note("cy", "c1", "2015-03-03", "Former smoker, quit in 2001. 30 pack-years."),
  note("cy", "c2", "2024-03-03", "Former smoker, quit in 2014."),
];
const PEOPLE = "patient_id,birth_date\nann,1960-01-01\nbob,1960-01-01\ncy,1960-01-01\n";
const WITH_PEOPLE = "notes.jsonl --birth-dates people.csv --as-of 2024-06-01";

async function openClinic(session) {
  session.write("notes.jsonl", CLINIC);
  session.write("people.csv", PEOPLE);
  await session.open(`review ${WITH_PEOPLE}`);
}

async function download(session) {
  const [file] = await Promise.all([session.page.waitForEvent("download"), session.press("d")]);
  return readFileSync(await file.path(), "utf8");
}

check("labelling the sample saves each decision, and gives an accuracy", async (session) => {
  await session.open("review");
  assert.match(await session.text("#accuracy"), /Shown after/);
  assert.ok((await session.page.locator(".text mark.deciding").count()) > 0);
  await session.press(...Array(6).fill("Enter"));
  assert.match(await session.text("#accuracy"), /100\.0%[^]*weighted to 230 notes/);

  const wrong = (await session.page.isChecked("[value=smoker]")) ? "2" : "3";
  await session.press(wrong, "p");
  await session.page.keyboard.type("many");
  await session.press("Enter");
  assert.match(await session.text(".refusal"), /must be a number/);
  await session.press("Escape", "p");
  await session.page.keyboard.type("17,5");
  await session.press("Enter");
  assert.match(await session.text("#progress"), /^7 of/);
  assert.doesNotMatch(await session.text("#accuracy b"), /100/);
  const saved = lines(session.read("sample-review.jsonl"));
  assert.deepEqual(
    saved.map((it) => it.correction.agrees ?? false),
    [...Array(6).fill(true), false],
  );
  assert.equal(saved[6].correction.pack_years, 17.5);
});

check("teaching leaves the accuracy alone, and the whole note is a key away", async (session) => {
  const text = `${"Routine visit. ".repeat(40)}\nTobacco code: RK2.\n${"Lungs clear. ".repeat(40)}The end.`;
  const others = ["Tobacco code: RK1.", "Never smoker."];
  session.write(
    "notes.jsonl",
    Array.from({ length: 60 }, (_, at) =>
      note(`p${at}`, "n", "2024-01-01", [text, ...others][at % 3]),
    ),
  );
  await session.open("review notes.jsonl --sample-size 6");
  await session.press(...Array(6).fill("Enter"));
  assert.match(await session.text(".empty"), /The sample is labelled/);
  const accuracy = await session.text("#accuracy");

  await session.press("t");
  assert.match(await session.text("#progress"), /^0 of 3/);
  while (!(await session.text(".text")).includes("RK2")) await session.press("s");
  assert.match(await session.text(".note footer"), /19 other notes/);
  assert.doesNotMatch(await session.text(".text"), /The end/);
  await session.press("w");
  assert.equal(await session.page.textContent(".text"), text);
  await session.press("2", "Enter");
  assert.match(await session.text("#progress"), /^1 of 3/);
  assert.equal(await session.text("#accuracy"), accuracy);
});

check("a slip of the hand decides nothing", async (session) => {
  await session.open("review");
  const first = await session.text(".note header");
  await session.press("5", "q", "2", "0", "1", "3", "Enter");
  assert.match(await session.text(".refusal"), /first choose Past smoker/);
  assert.ok(await session.page.isChecked("[value=unknown]"));
  await session.press("Escape");
  await session.page.click("text=Whole note");
  await session.settled();
  await session.press("Enter");
  assert.notEqual(await session.text(".note header"), first);
  await session.page.dblclick(".primary", { delay: 150 });
  await session.settled();
  await session.press("t");
  const skipped = await session.text(".note header");
  await session.press("s", "u");
  assert.equal(await session.text(".note header"), skipped);
  assert.match(await session.text("#saved"), /^2 decisions/);
});

check("undo goes back a note, also after a kill and a restart", async (session) => {
  await session.open("review");
  const shown = [];
  for (const key of ["3", "4", "5"]) {
    shown.push(await session.text(".note header"));
    await session.press(key, "Enter");
  }
  await session.press("u");
  assert.equal(await session.text(".note header"), shown[2]);

  await session.kill();
  await session.press("Enter");
  assert.match(await session.text("#fault"), /not answering/);
  await session.open("review --seed 9");
  assert.match(await session.text("#saved"), /^2 decisions/);
  assert.equal(await session.text(".note header"), shown[2]);
  await session.press("u", "u");
  assert.equal(await session.text(".note header"), shown[0]);
  assert.ok(await session.page.isDisabled("#undo"));
  assert.deepEqual(lines(session.read("sample-review.jsonl")).at(-1).correction, {});
});

check(
  "a correction reaches the patient, the screening list, its download and `screen`",
  async (session) => {
    await openClinic(session);
    await session.press("l");
    assert.match(await session.text("tbody tr"), /ann\s+Does not meet/);
    await session.press("j", "Enter");
    assert.match(await session.text(".fact:nth-child(2)"), /12\s+Smokes daily, 12 pack-years/);
    await session.press("j", "Enter", "p");
    await session.page.keyboard.type("42");
    await session.press("Enter");
    assert.match(await session.text(".facts"), /Pack-years\s+42[^]*Meets/);
    await session.press("Escape");
    assert.match(await session.text("tbody tr"), /ann\s+Meets/);

    const listed = session.run(`screen ${WITH_PEOPLE} review.jsonl --format csv`);
    assert.match(listed, /ann,2024-06-01,meets/);
    assert.equal(await download(session), listed);
    assert.doesNotMatch(session.read("review.jsonl"), /Smokes|Cough/);
    await session.press("u");
    assert.match(await session.text(".facts"), /Pack-years\s+12[^]*Does not meet/);
  },
);

check("the cohort is searched and filtered, and conflicts stand side by side", async (session) => {
  await openClinic(session);
  await session.press("c");
  await session.page.getByRole("button", { name: "With conflicts" }).press("Enter");
  await session.page.getByText("1 to 1 of 1 patient").waitFor();
  assert.deepEqual(
    (await download(session)).split("\n").map((it) => it.split(",")[0]),
    ["patient_id", "cy", ""],
  );
  await session.press("/");
  await session.page.keyboard.type("CYx");
  await session.page.getByText("No patient matches").waitFor();
  await session.press("Backspace", "Enter");
  await session.page.waitForSelector(".side");
  const sides = await session.page.locator(".side").all();
  const [left, right] = await Promise.all(sides.map((it) => it.boundingBox()));
  assert.ok(left.y === right.y && left.x + left.width <= right.x);
  assert.match(await session.text(".sides"), /quit in 2001[^]*quit in 2014/);
});

check("markup in a note or an id stays text on every screen", async (session) => {
  const patient = `=1+1"><img src=x onerror=alert(1)>`;
  const [id, words] = [
    "</bdi><svg onload=alert(2)>",
    "<img src=y onerror=alert(3)> ${4} {{5}} now",
  ];
  session.write("notes.jsonl", [note(patient, id, "2024-01-01", `Smokes daily ${words}`)]);
  session.write("people.csv", [{ patient_id: patient, birth_date: "1960-01-01" }]);
  await session.open(`review ${WITH_PEOPLE}`);
  const shows = async (...texts) => {
    const shown = await session.page.textContent("main");
    texts.forEach((text) => assert.ok(shown.includes(text), `${text} is not in ${shown}`));
    assert.equal(await session.page.locator("main :is(img, svg, script)").count(), 0);
  };
  await shows(patient, id, words);
  await session.press("w");
  await shows(words);
  await session.press("Enter", "l");
  await shows(patient);
  await session.press("c");
  assert.match(await download(session), /\n"'=1\+1/);
  await session.press("j", "Enter");
  await shows(patient, id, words);
  assert.equal(session.page.url(), session.address);
  assert.equal(lines(session.read("review.jsonl"))[0].patient_id, patient);
});

check("it says that it is loading, what it left out, and what a screen lacks", async (session) => {
  await session.start("review -");
  await session.page.getByText("Reading the notes").waitFor();
  session.process.stdin.end(`${JSON.stringify(CLINIC[0])}\n{"text": "no ids"}\n`);
  await session.settled();
  assert.match(await session.text("#notice"), /could not be read.*: 1/);
  await session.press("l");
  assert.match(await session.text(".empty"), /needs birth dates/);
  await session.press("?");
  assert.ok(await session.page.isVisible("dialog"));
});

check("it answers only its own address, and nothing may be cached", async (session) => {
  await openClinic(session);
  const answer = (address, headers) =>
    new Promise((resolve) =>
      request(address, { method: "POST", headers }, (it) => resolve(it.resume())).end(),
    );
  const overview = `${session.address}api/overview`;
  const served = await answer(overview, {});
  assert.equal(new URL(overview).hostname, "127.0.0.1");
  assert.deepEqual([served.statusCode, served.headers["cache-control"]], [200, "no-store"]);
  assert.equal((await answer(overview, { host: "localhost:8000" })).statusCode, 200);
  for (const [address, headers] of [
    [new URL("/api/overview", overview), {}],
    [new URL(`/${"0".repeat(32)}/api/overview`, overview), {}],
    [overview, { host: "clinic.example" }],
    [overview, { host: "127.0.0.1.clinic.example:80" }],
    [overview, { origin: "http://clinic.example" }],
  ]) {
    assert.equal(
      (await answer(address, headers)).statusCode,
      403,
      `${address} ${JSON.stringify(headers)}`,
    );
  }
});
