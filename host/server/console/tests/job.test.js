import assert from "node:assert/strict";
import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import test from "node:test";
import { ENDLESS, FAILING, GREETING, quick } from "./fixtures.js";
import { button, confirm, eventually, link, region, row, serve, shows } from "./harness.js";

test("a job runs now with the parameters and the date that were typed", async (t) => {
  const site = await serve(t, GREETING);
  const page = await site.open();
  await button(page, "Run greeting now").click();
  await shows(page.getByRole("dialog"), "What to say.");
  assert.equal(await page.getByLabel("word").inputValue(), "hello");
  await page.getByLabel("word").fill("你好 příteli");
  await page.getByLabel("Date").fill("2026-03-01");
  await confirm(page, "Run");
  await shows(page.locator("main"), "Succeeded in", "word=你好 příteli", "Manual, by admin");
  await shows(region(page, "Committed targets"), "20260301.csv");
  assert.equal(readFileSync(join(site.folder, "out/20260301.csv"), "utf8"), "word\n你好 příteli\n");
});

test("a back-fill runs each day, and the trends chart them; a bad range keeps its dialog", async (t) => {
  const site = await serve(t, GREETING);
  const page = await site.open("jobs/greeting");
  await shows(page.locator("main"), "Nothing to chart yet", "No runs yet");
  await button(page, "Back-fill").click();
  await page.getByLabel("First day").fill("2026-02-27");
  await page.getByLabel("Last day").fill("2026-02-01");
  await button(page, "Queue the runs").click();
  await shows(page.getByRole("dialog").getByRole("alert"), "2026-02");
  await page.getByLabel("Last day").fill("2026-03-01");
  await confirm(page, "Queue the runs");
  await shows(page.locator("#toasts"), "Queued 3 runs");

  const bars = page.getByRole("figure", { name: "Rows written" }).getByRole("link", { name: /: 1$/ });
  await eventually(async () => assert.equal(await bars.count(), 3));
  assert.equal(await page.getByRole("figure", { name: "Duration" }).getByRole("link").count(), 3);
  assert.deepEqual(readdirSync(join(site.folder, "out")).sort(), ["20260227.csv", "20260228.csv", "20260301.csv"]);
  await button(page, "By day").click();
  await page.getByRole("figure", { name: "Mean duration" }).waitFor();
});

test("a schedule is paused and goes on", async (t) => {
  const site = await serve(t, quick("nightly"));
  const page = await site.open("jobs/nightly");
  for (const [press, paused, then] of [
    ["Pause", true, "Unpause"],
    ["Unpause", false, "Pause"],
  ]) {
    await button(page, press).click();
    await button(page, then).waitFor();
    assert.equal((await site.call("GET", "jobs/nightly")).paused, paused);
  }
});

test("a job shows its steps, its last failure, and why it is broken", async (t) => {
  const site = await serve(t, FAILING);
  await site.run("grades", "failed");
  const page = await site.open("jobs/grades");
  await shows(region(page, "Steps"), "first.xml", "load.xml", "alert", "on failure");
  await shows(region(page, "The last run failed"), "výborně");
  site.write({ "grades.xml": `<job name="grades"><step id="load" tusk="load.xml"/></job>` });
  await shows(page.locator("main"), "have mistakes", "tusk");
  assert.equal(await button(page, "Run now").count(), 0);
});

test("the history turns pages and filters, and queued runs are cancelled together", async (t) => {
  const site = await serve(t, ENDLESS);
  await site.call("POST", "jobs/endless/backfill", { from: "2026-01-01", to: "2026-01-20" });
  const page = await site.open("jobs/endless");
  await link(page, "Run #20").waitFor();
  await button(page, "Older").click();
  await shows(row(page, "Run #1").last(), "Running", "Back-fill");
  await button(page, "Newer").click();
  await link(page, "Run #20").waitFor();

  await button(page, "Cancel all").click();
  await confirm(page, "Cancel the runs");
  await link(page, "Runs").click();
  await eventually(async () => assert.equal(await page.locator(".badge", { hasText: "Cancelled" }).count(), 20));
  await button(page, "Queued").click();
  await shows(region(page, "History"), "No queued runs");
});
