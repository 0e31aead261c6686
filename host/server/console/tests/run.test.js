import assert from "node:assert/strict";
import test from "node:test";
import { ENDLESS, FAILING, quick } from "./fixtures.js";
import { button, confirm, eventually, link, region, row, serve, shows } from "./harness.js";

const group = (page, name) => page.getByRole("group", { name, exact: true });

test("the graph is live, with rows, rates and the bottleneck, until the run is cancelled", async (t) => {
  const site = await serve(t, ENDLESS);
  const page = await site.open(`runs/${await site.run("endless", "running")}`);
  const queue = group(page, "Queue from fork to left");
  const rows = async () => Number(/^[\d,]+/.exec(await queue.innerText())[0].replaceAll(",", ""));
  await shows(queue, /[1-9].* rows\/s/);
  const before = await rows();
  await eventually(async () => assert.ok((await rows()) > before));
  await shows(group(page, "Node source"), "Bottleneck", "held to its rate");
  assert.equal(await page.getByText("Bottleneck").count(), 1);

  await button(page, "Cancel").click();
  await confirm(page, "Cancel the run");
  await shows(page.locator(".page-header"), "Cancelled");
  await shows(region(page, "Committed targets"), "None");
});

test("a failure shows its node, cause, rejected rows, targets and log, and is resumed", async (t) => {
  const site = await serve(t, FAILING);
  const failed = await site.run("grades", "failed");
  const page = await site.open(`runs/${failed}`);
  const failure = region(page, "Step load failed at node marks");
  await shows(failure, "The data is at fault", "1 rejected row");
  await shows(row(failure, "grades.csv:3"), "points", "int32", "Jiří Dvořák,výborně");
  await shows(region(page, "Step last"), "Skipped");
  assert.doesNotMatch(await region(page, "Step load").innerText(), /Bottleneck/);
  await shows(region(page, "Committed targets"), "first.csv");
  assert.equal(await row(region(page, "Committed targets"), "grades.csv").count(), 0);
  await page.getByRole("searchbox").fill("somebody");
  await shows(group(page, "Lines of the log"), /^.*somebody was told$/);

  site.write({ "grades.csv": "name,points\n张伟,91\n" });
  await button(page, "Resume").click();
  await confirm(page, "Resume");
  await link(page, `Run #${failed}`).waitFor();
  await shows(page.locator(".page-header"), "Succeeded");
  await shows(region(page, "Step first"), "Done in an earlier run");
  await shows(region(page, "Committed targets"), "grades.csv");
});

test("a secret is typed unseen, is never shown, and is asked for again to resume", async (t) => {
  const site = await serve(t, {
    "guarded.xml": `<job name="guarded">
      <param name="key" secret="true"/>
      <step id="check" exec="sh"><arg>-c</arg><arg>echo "got $$KEY"; test "$$KEY" = second-key</arg><env name="KEY" value="\${key}"/></step>
    </job>`,
  });
  const page = await site.open("jobs/guarded");
  await button(page, "Run now").click();
  await page.locator("input[type=password]").fill("first-key");
  await confirm(page, "Run");
  await shows(page.locator("main"), "Step check failed", "key=***", "got ***");
  assert.ok(!(await page.content()).includes("first-key"));
  await button(page, "Resume").click();
  await page.locator("input[type=password]").fill("second-key");
  await confirm(page, "Resume");
  await shows(page.locator(".page-header"), "Succeeded");
});

test("a nested job's steps have their graphs, figures and agents", async (t) => {
  const site = await serve(t, {
    ...quick("inner"),
    "outer.xml": `<job name="outer"><step id="all" job="quick.xml"/></job>`,
  });
  const id = await site.run("outer", "succeeded");
  const page = await site.open();
  // Only a run on a pool has agents, so one is added to the server's answer.
  await page.route(`**/api/runs/${id}`, async (route) => {
    const run = await site.call("GET", `runs/${id}`);
    run.steps[0].steps[0].agent = "etl-2";
    await route.fulfill({ json: run });
  });
  await site.go(page, `runs/${id}`);
  const step = region(page, "Step all/count");
  await shows(step, "Agent etl-2", "5 rows");
  await step.getByText("Figures for each node").click();
  await shows(row(step, "numbers"), /generate\s+0\s+5\s+5\s+0/);
  await step.getByRole("button", { expanded: true }).click();
  await group(page, "Node numbers").waitFor({ state: "detached" });
});

test("a long log is read to its end, each line once", async (t) => {
  const site = await serve(t, {
    "talk.xml": `<job name="talk"><step id="talk" exec="seq"><arg>-f</arg><arg>line %g.</arg><arg>2500</arg></step></job>`,
  });
  const page = await site.open(`runs/${await site.run("talk", "succeeded")}`);
  const log = group(page, "Lines of the log");
  await shows(log, "line 2500.");
  assert.deepEqual(
    (await log.innerText()).match(/line \d+\./g),
    Array.from({ length: 2500 }, (_, index) => `line ${index + 1}.`),
  );
});
