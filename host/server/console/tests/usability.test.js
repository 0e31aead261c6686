import assert from "node:assert/strict";
import test from "node:test";
import axe from "axe-core";
import { ENDLESS, EXCHANGE, FAILING, GREETING, quick } from "./fixtures.js";
import { button, eventually, link, NARROW, row, serve, shows } from "./harness.js";

const hasFocus = (locator) => locator.evaluate((element) => element === document.activeElement);

async function tabTo(page, locator) {
  for (let presses = 0; !(await hasFocus(locator)); presses++) {
    assert.ok(presses < 40, `Tab does not reach ${locator}`);
    await page.keyboard.press("Tab");
  }
}

test("a job is found and run by keyboard alone", async (t) => {
  const site = await serve(t, { ...GREETING, ...quick("nightly") });
  const page = await site.open();
  await page.keyboard.type("/greet");
  assert.equal(await page.locator("tbody tr").count(), 1);
  await tabTo(page, link(page, "greeting"));
  await page.keyboard.press("Enter");
  await button(page, "Run now").waitFor();
  assert.ok(await hasFocus(page.locator("h1")));

  await tabTo(page, button(page, "Run now"));
  await page.keyboard.press("Enter");
  await page.keyboard.press("Escape");
  assert.ok(await hasFocus(button(page, "Run now")));
  await page.keyboard.press("Enter");
  await page.keyboard.press("End");
  await page.keyboard.type("/ahoj\n");
  await shows(page.locator("main"), "word=hello/ahoj", "Succeeded in");
});

test("focus and typing survive live updates, also when the row moves", async (t) => {
  const site = await serve(t, { ...quick("archive"), ...FAILING, ...ENDLESS });
  const page = await site.open();
  await tabTo(page, link(page, "grades"));
  await site.run("grades", "failed");
  await shows(page.locator("tbody tr").first(), "grades", "Failed");
  assert.ok(await hasFocus(link(page, "grades")));

  await page.keyboard.type("/arive");
  for (let presses = 0; presses < 3; presses++) await page.keyboard.press("ArrowLeft");
  await site.run("endless", "running");
  await button(page, "Running 1").waitFor();
  await page.keyboard.type("ch");
  await row(page, "archive").waitFor();

  // When the button in focus goes away, the heading takes over.
  await site.go(page, "runs/2");
  await tabTo(page, button(page, "Cancel"));
  await site.call("POST", "runs/2/cancel", {});
  await button(page, "Resume").waitFor();
  assert.ok(await hasFocus(page.locator("h1")));
});

test("every page passes axe's checks and fits its screen, wide and light, and narrow and dark", async (t) => {
  const longName = "přeúčtování-nákladů-mezi-fakultami-a-součástmi-教务处学生成绩同步";
  const site = await serve(t, {
    ...FAILING,
    ...ENDLESS,
    ...EXCHANGE,
    ...quick(longName),
    "notes.xml": "<task><reader",
  });
  await site.call("POST", "exchange/datasets/staff/subscriptions/library/approve", {});
  const runs = [await site.run("grades", "failed"), await site.run("endless", "running")].map((id) => `runs/${id}`);
  const addresses = [
    "",
    "runs",
    ...runs,
    "jobs/grades",
    `jobs/${encodeURIComponent(longName)}`,
    "exchange",
    "components",
    "components/select",
    "tokens",
  ];

  for (const screen of [{ colorScheme: "light" }, { colorScheme: "dark", viewport: NARROW }]) {
    const page = await site.open("", screen);
    await page.evaluate(axe.source);
    const check = async (place) => {
      const { violations } = await page.evaluate(() => window.axe.run({ preload: false, resultTypes: ["violations"] }));
      assert.deepEqual(
        violations.flatMap(({ id, nodes }) =>
          nodes.map(({ html, failureSummary }) => `${id}: ${html} ${failureSummary}`),
        ),
        [],
        place,
      );
      const tooWide = await page.evaluate(() =>
        [...document.querySelectorAll("html, nav, .card, .notice, dialog")]
          .filter((box) => box.scrollWidth > box.clientWidth + 1)
          .map((box) => box.ariaLabel ?? box.tagName),
      );
      assert.deepEqual(tooWide, [], place);
    };
    for (const address of addresses) {
      await site.go(page, address);
      await check(address);
    }
    await button(page, "New token").click();
    await check("a dialog");
    await page.keyboard.press("Escape");
    await button(page, "Sign out").click();
    await page.getByLabel("Token", { exact: true }).waitFor();
    await check("signing in");
  }
});

test("Chinese is drawn in a Chinese font, and Czech in one Latin font", async (t) => {
  const site = await serve(t, { ...quick("学生成绩", "a.xml"), ...quick("Příliš-žluťoučký-kůň", "b.xml") });
  const page = await site.open();
  const inspector = await page.context().newCDPSession(page);
  await inspector.send("DOM.enable");
  await inspector.send("CSS.enable");
  const fontsOf = async (job) => {
    await site.go(page, `jobs/${encodeURIComponent(job)}`);
    assert.equal(await page.locator("h1").innerText(), job);
    await page.screenshot();
    const { root } = await inspector.send("DOM.getDocument");
    const heading = await inspector.send("DOM.querySelector", { nodeId: root.nodeId, selector: "h1" });
    return (await inspector.send("CSS.getPlatformFontsForNode", heading)).fonts.map((font) => font.familyName);
  };
  assert.match((await fontsOf("学生成绩")).join(), /CJK SC|PingFang|YaHei/);
  assert.match((await fontsOf("Příliš-žluťoučký-kůň")).join(), /^(?!.*CJK)[^,]+$/);
});

test("the chosen theme is kept", async (t) => {
  const page = await (await serve(t, {})).open("", { colorScheme: "light" });
  const background = () => page.evaluate(() => getComputedStyle(document.body).backgroundColor);
  const light = await background();
  await button(page, "Switch between light and dark").click();
  const dark = await background();
  assert.notEqual(dark, light);
  await page.reload();
  await eventually(async () => assert.equal(await background(), dark));
});
