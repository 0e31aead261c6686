// Every test also fails on a request to another origin, or a breach of the page's policy: see `newPage`.

import assert from "node:assert/strict";
import test from "node:test";
import { escaped, EXCHANGE, FAILING } from "./fixtures.js";
import { button, serve, shows } from "./harness.js";

const MARKUP = `<mark id=planted>"x"&amp;<img src=planted.png></mark>`;

test("markup in names, logs and rejected values stays text", async (t) => {
  const site = await serve(t, {
    ...FAILING,
    "grades.csv": `name,points\nx,${MARKUP}\n`,
    "marked.xml": `<job name="${escaped(MARKUP)}" description="${escaped(MARKUP)}">
      <param name="text" default="${escaped(MARKUP)}" description="${escaped(MARKUP)}"/>
      <step id="say" exec="echo"><arg>${escaped(MARKUP)}</arg></step>
    </job>`,
    "<mark>.xml": "<task><reader",
    "exchange.xml": EXCHANGE["exchange.xml"].replace(/人事处|中心数据库|Ústřední knihovna/g, () => escaped(MARKUP)),
  });
  await site.call("POST", "exchange/datasets/staff/subscriptions/library/approve", { note: MARKUP });
  await site.call("POST", "tokens", { name: "<mark>", role: "viewer" });
  const [rejected, logged] = await Promise.all([
    site.run("grades", "failed"),
    site.run(MARKUP, "succeeded", { text: `${MARKUP}!` }),
  ]);

  const page = await site.open();
  for (const [address, part, text = MARKUP] of [
    ["", "table"],
    ["", ".notice", "<mark>.xml"],
    ["runs", "table"],
    [`runs/${rejected}`, ".rejects samp"],
    [`runs/${rejected}`, ".log"],
    [`runs/${logged}`, ".log"],
    [`runs/${logged}`, ".facts"],
    ["exchange", ".diagram"],
    ["exchange", "[aria-label=Decisions]"],
    ["tokens", "table", "<mark>"],
    [`runs/${logged}`, ".trail"],
    [`jobs/${encodeURIComponent(MARKUP)}`, "h1"],
  ]) {
    await site.go(page, address);
    await shows(page.locator(part), text);
    assert.equal(await page.locator("mark, main img").count(), 0, address);
  }
  await button(page, "Run now").click();
  assert.equal(await page.getByLabel("text").inputValue(), MARKUP);
  await shows(page.getByRole("dialog"), MARKUP);
});

test("the page's policy allows only its own files, and no markup from strings", async (t) => {
  const site = await serve(t, {});
  const policy = (await fetch(site.origin)).headers.get("Content-Security-Policy");
  assert.match(policy, /default-src 'none'/);
  assert.match(policy, /require-trusted-types-for 'script'/);
  assert.doesNotMatch(policy, /unsafe|\*|:/);
});
