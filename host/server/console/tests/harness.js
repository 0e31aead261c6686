// Gives a test its own folder, a real server on it, and a page in Chromium.

import assert from "node:assert/strict";
import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join, resolve } from "node:path";
import { createInterface } from "node:readline";
import { after } from "node:test";
import { setTimeout as sleep } from "node:timers/promises";
import { chromium } from "playwright-core";

export const FLOWGATE = resolve(process.env.FLOWGATE ?? join(import.meta.dirname, "../../../../target/debug/flowgate"));
export const NARROW = { width: 360, height: 740 };
const WIDE = { width: 1360, height: 900 };
const PATIENCE_MILLISECONDS = 60000;

const browser = await chromium.launch({
  executablePath:
    process.env.CHROMIUM ?? execFileSync("sh", ["-c", "command -v chromium"], { encoding: "utf8" }).trim(),
  args: ["--disable-gpu", "--disable-quic"],
});
after(() => browser.close());

/** Serves `files` until the test ends. */
export async function serve(test, files) {
  const site = new Site();
  test.after(() => site.close());
  site.write(files);
  await site.start("127.0.0.1:0");
  return site;
}

/** Waits until `check` no longer throws, and gives its result. */
export async function eventually(check) {
  for (const deadline = Date.now() + PATIENCE_MILLISECONDS; ; await sleep(50)) {
    try {
      return await check();
    } catch (failure) {
      if (Date.now() > deadline) throw failure;
    }
  }
}

/** Waits until the element's visible text matches a pattern, or holds a string. */
export function shows(locator, ...expected) {
  return eventually(async () => {
    const text = await locator.innerText();
    for (const part of expected) {
      assert.ok(part instanceof RegExp ? part.test(text) : text.includes(part), `${part} is not in:\n${text}`);
    }
  });
}

export const button = (scope, name) => scope.getByRole("button", { name, exact: true });
export const link = (scope, name) => scope.getByRole("link", { name, exact: true });
export const region = (scope, name) => scope.getByRole("region", { name, exact: true });
export const row = (scope, text) => scope.locator("tbody tr", { hasText: text });

/** Presses the main button of the open dialog, and waits for the dialog to close. */
export async function confirm(page, name) {
  const pressed = button(page.getByRole("dialog"), name);
  await pressed.click();
  await pressed.waitFor({ state: "detached" });
}

class Site {
  folder = mkdtempSync(join(tmpdir(), "flowgate-console-"));
  #server;
  #contexts = [];
  #faults = [];

  write(files) {
    for (const [name, text] of Object.entries(files)) {
      mkdirSync(join(this.folder, name, ".."), { recursive: true });
      writeFileSync(join(this.folder, name), text);
    }
  }

  async start(address = new URL(this.origin).host) {
    const env = { ...process.env, FLOWGATE_PLUGIN_PATH: "", FLOWGATE_LOG: "info" };
    this.#server = spawn(FLOWGATE, ["serve", this.folder, "--listen", address], {
      env,
      stdio: ["ignore", "pipe", "pipe"],
    });
    let log = "";
    this.#server.stderr.on("data", (text) => (log += text));
    const { value: greeting } = await createInterface(this.#server.stdout)[Symbol.asyncIterator]().next();
    assert.ok(greeting, `the server did not start: ${log}`);
    const printed = new URL(/http:\S+/.exec(greeting)[0]);
    this.origin = printed.origin;
    this.token ??= printed.hash.replace("#token=", "");
    this.printedLink = printed.href;
  }

  async stop(signal = "SIGTERM") {
    if (this.#server?.kill(signal)) await once(this.#server, "exit");
  }

  /** Calls the API as the administrator. */
  async call(method, route, body) {
    const headers = { Authorization: `Bearer ${this.token}`, "Content-Type": "application/json" };
    const response = await fetch(`${this.origin}/api/${route}`, { method, headers, body: JSON.stringify(body) });
    const text = await response.text();
    assert.ok(response.ok, `${method} ${route}: ${text}`);
    return text && JSON.parse(text);
  }

  /** Starts a run, and gives its id once it has this status. */
  async run(job, status, params) {
    const { id } = await this.call("POST", `jobs/${encodeURIComponent(job)}/run`, { params });
    await eventually(async () => {
      const run = await this.call("GET", `runs/${id}`);
      assert.equal(run.status, status, run.error);
    });
    return id;
  }

  /** A page in a new profile. The test fails if it throws, breaks the page's policy or asks another origin. */
  async newPage(options) {
    const context = await browser.newContext({
      viewport: WIDE,
      timezoneId: "UTC",
      reducedMotion: "reduce",
      ...options,
    });
    this.#contexts.push(context);
    context.setDefaultTimeout(PATIENCE_MILLISECONDS);
    context.on("request", (request) => {
      if (!/^data:/.test(request.url()) && !request.url().startsWith(`${this.origin}/`))
        this.#faults.push(`asked for ${request.url()}`);
    });
    context.on("weberror", (error) => this.#faults.push(error.error().stack));
    context.on("console", (message) => {
      // The browser logs each refusal of the API, which the page handles.
      if (message.type() === "error" && !message.location().url.includes("/api/")) this.#faults.push(message.text());
    });
    return context.newPage();
  }

  /** A page that is signed in with a role, at an address such as `runs/1`. */
  async open(address = "", { role, ...options } = {}) {
    const { token } = role ? await this.call("POST", "tokens", { name: `a ${role}`, role }) : this;
    const page = await this.newPage(options);
    await page.goto(`${this.origin}/#token=${token}`);
    await button(page, "Sign out").waitFor();
    await this.go(page, address);
    return page;
  }

  async go(page, address) {
    await page.evaluate(async (hash) => {
      if ((location.hash || "#/") === hash) return;
      await new Promise((changed) => {
        addEventListener("hashchange", changed, { once: true });
        location.hash = hash;
      });
    }, `#/${address}`);
    await page.locator(".page[aria-busy=false]").waitFor();
  }

  async close() {
    await Promise.all(this.#contexts.map((context) => context.close()));
    await this.stop();
    rmSync(this.folder, { recursive: true, force: true, maxRetries: 10 });
    assert.deepEqual(this.#faults, []);
  }
}
