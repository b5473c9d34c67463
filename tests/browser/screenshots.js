// Saves a picture of each screen, on the sample charts, in the folder that is named.

import { join } from "node:path";

import { Session, launch } from "./session.js";

const browser = await launch();
const session = new Session(browser, { deviceScaleFactor: 1.5, colorScheme: process.argv[3] });
const shoot = (name) => session.page.screenshot({ path: join(process.argv[2], `${name}.png`) });
const find = async (patient) => {
  await session.press("c");
  await session.page.getByRole("button", { name: patient }).click();
  await session.settled();
};

await session.open("review");
await session.press(...Array(12).fill("Enter"));
await shoot("measure");
for (const [key, name] of Object.entries({
  t: "teach",
  c: "cohort",
  l: "screening",
  "?": "keys",
})) {
  await session.press(key);
  await shoot(name);
}
await session.press("Escape");
await find("p01");
await shoot("patient");
await session.press("j", "j", "Enter");
await shoot("correct");
await find("p07");
await shoot("conflict");
await session.kill();
await session.press("c");
await shoot("fault");
await session.start("review -");
await session.page.getByText("Reading the notes").waitFor();
await shoot("loading");
session.process.stdin.end();
await session.settled();
await shoot("empty");
await session.end();
await browser.close();
