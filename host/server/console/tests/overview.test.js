import assert from "node:assert/strict";
import test from "node:test";
import { ENDLESS, FAILING, quick } from "./fixtures.js";
import { button, eventually, link, region, row, serve, shows } from "./harness.js";

const lists = (page, names) =>
  eventually(async () => assert.deepEqual(await page.locator("tbody a.name").allInnerTexts(), names));

test("failures come first, and the list follows the runs and the folder", async (t) => {
  const site = await serve(t, {});
  const page = await site.open();
  await shows(page.locator("main"), "No jobs yet");

  site.write({ ...quick("archive"), ...FAILING });
  await lists(page, ["archive", "grades"]);
  await shows(row(page, "archive"), "Idle", "Never", /in [\d,]+ days/);
  await Promise.all([site.run("archive", "succeeded"), site.run("grades", "failed")]);
  await lists(page, ["grades", "archive"]);
  await shows(row(page, "grades"), "Failed", "výborně");
  await shows(row(page, "archive"), "Succeeded", /took \d/);
  await shows(page.locator("main"), "1 of 2 jobs needs attention");

  site.write({
    "notes.xml": "<task><reader",
    "quick.xml": `<job name="archive"><step id="a" task="five.xml" after="lost"/></job>`,
  });
  await shows(region(page, "1 file cannot be read"), "notes.xml");
  await shows(row(page, "archive"), "Broken", "lost");

  await row(page, "grades")
    .getByRole("link", { name: /^Failed, / })
    .click();
  await region(page, "Step load failed at node marks").waitFor();
});

test("a search ignores case and accents, and the tiles narrow the list", async (t) => {
  const site = await serve(t, { ...quick("Žáci-třídy", "a.xml"), ...quick("学生成绩", "b.xml"), ...ENDLESS });
  await site.run("endless", "running");
  const page = await site.open();
  const search = page.getByRole("searchbox");
  await search.fill("TRIDY zaci");
  await lists(page, ["Žáci-třídy"]);
  await search.fill("成绩");
  await link(page, "学生成绩").click();
  await shows(page.locator("h1"), "学生成绩");
  await page.goBack();
  await lists(page, ["学生成绩"]);
  await search.fill("nothing like it");
  await shows(page.locator("main"), "No job matches");
  await search.fill("");
  await button(page, "Running 1").click();
  await lists(page, ["endless"]);
});

test("of a thousand jobs, a hundred are drawn at a time, and all are searched", async (t) => {
  const jobs = Array.from({ length: 1000 }, (_, number) => quick(`job-${number}`, `${number}.xml`));
  const site = await serve(t, Object.assign({}, ...jobs));
  const page = await site.open();
  await shows(region(page, "Jobs").locator("footer"), "100 of 1,000");
  await button(page, "Show more").click();
  assert.equal(await page.locator("tbody tr").count(), 200);
  await page.getByRole("searchbox").fill("job-999");
  await lists(page, ["job-999"]);
});

test("while the server is down the page says so, and afterwards it shows the interrupted run", async (t) => {
  const site = await serve(t, ENDLESS);
  const page = await site.open(`runs/${await site.run("endless", "running")}`);
  await site.stop("SIGKILL");
  await shows(page.getByRole("alert"), "The server does not answer");
  await shows(page.locator(".page-header"), "Running");
  await site.start();
  await shows(page.locator(".page-header"), "Interrupted");
  assert.equal(await page.getByRole("alert").count(), 0);
});

test("an address that names nothing says so", async (t) => {
  const site = await serve(t, {});
  const page = await site.open();
  for (const address of [
    "jobs/absent",
    "jobs/%E5%AD",
    "jobs/..",
    "runs/404",
    "runs/abc",
    "components/absent",
    "nowhere",
  ]) {
    await site.go(page, address);
    await shows(page.getByRole("alert"), "Not found");
  }
});
