// Runs the real binary in a scratch folder, and opens its page in Chromium.

import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { createInterface } from "node:readline";

import { chromium } from "playwright-core";

const { SMOKESTREAM_BINARY: binary, CHROMIUM: executablePath, PATH } = process.env;

export const launch = () =>
  chromium.launch({ executablePath, args: ["--disable-background-networking"] });

export class Session {
  folder = mkdtempSync(join(tmpdir(), "review-"));
  /** What the page did that it never should. */
  faults = [];

  constructor(browser, pageOptions = {}) {
    Object.assign(this, { browser, pageOptions });
  }

  write(name, rows) {
    const text = typeof rows === "string" ? rows : rows.map((it) => JSON.stringify(it)).join("\n");
    writeFileSync(join(this.folder, name), text);
  }

  read(name) {
    return readFileSync(join(this.folder, name), "utf8");
  }

  run(line) {
    const options = { cwd: this.folder, env: { PATH }, encoding: "utf8", stdio: "pipe" };
    return execFileSync(binary, line.split(" "), options);
  }

  async start(line) {
    this.process = spawn(binary, line.split(" "), { cwd: this.folder, env: { PATH } });
    let errors = "";
    this.process.stderr.on("data", (bytes) => (errors += bytes));
    const printed = once(createInterface(this.process.stdout), "line");
    [this.address] = await Promise.race([printed, once(this.process, "close").then(() => [])]);
    if (!this.address) throw new Error(errors);
    this.page = await this.browser.newPage({
      viewport: { width: 1366, height: 680 },
      ...this.pageOptions,
    });
    this.page.on("pageerror", (error) => this.faults.push(error.message));
    this.page.on("dialog", (dialog) => (this.faults.push("a dialog"), dialog.dismiss()));
    this.page.on(
      "request",
      (it) => it.url().startsWith(this.address) || this.faults.push(it.url()),
    );
    await this.page.goto(this.address);
  }

  async open(line) {
    await this.start(line);
    await this.settled();
  }

  settled() {
    return this.page.waitForSelector('main[aria-busy="false"]');
  }

  /** Presses each key, and waits for what it starts. */
  async press(...keys) {
    for (const key of keys) {
      await this.page.keyboard.press(key);
      await this.settled();
    }
  }

  text(selector) {
    return this.page.locator(selector).first().innerText();
  }

  async kill() {
    if (this.process?.exitCode !== null || this.process.signalCode) return;
    this.process.kill("SIGKILL");
    await once(this.process, "exit");
  }

  async end() {
    await this.kill();
    await this.page?.close();
    rmSync(this.folder, { recursive: true });
  }
}
