import assert from "node:assert/strict";
import test from "node:test";
import { ENDLESS, EXCHANGE, FAILING, quick } from "./fixtures.js";
import { button, confirm, link, row, serve, shows } from "./harness.js";

test("the printed link signs in, and its token leaves the address", async (t) => {
  const site = await serve(t, quick("nightly"));
  const page = await site.newPage();
  await page.goto(site.printedLink);
  await link(page, "nightly").waitFor();
  assert.equal(page.url(), `${site.origin}/`);

  // Each load asks for every file of the console, which must stay within the server's limit of requests.
  for (let reload = 0; reload < 6; reload++) await page.reload();
  await link(page, "nightly").waitFor();

  await button(page, "Sign out").click();
  await page.reload();
  await page.getByLabel("Token").waitFor();
  assert.ok(!(await page.evaluate(() => JSON.stringify(localStorage))).includes(site.token));
});

test("a wrong token is refused, and a pasted one leads to the page that was asked for", async (t) => {
  const site = await serve(t, quick("nightly"));
  const page = await site.newPage();
  for (const wrong of ["wrong", "špatný 令牌"]) {
    await page.goto(site.origin);
    await page.getByLabel("Token").waitFor();
    assert.equal(await page.getByRole("alert").count(), 0);
    await page.goto(`${site.origin}/#token=${wrong}`);
    await shows(page.getByRole("alert"), "does not know that token");
  }
  await site.go(page, "jobs/nightly");
  await page.getByLabel("Token").fill(` ${site.token} `);
  await page.keyboard.press("Enter");
  await shows(page.locator("h1"), "nightly");
});

test("an administrator makes a token, whose link works until it is revoked", async (t) => {
  const site = await serve(t, {});
  const page = await site.open("tokens");
  await button(page, "New token").click();
  await page.getByLabel("Name").fill("noční směna");
  await page.getByLabel("Operator").check();
  await confirm(page, "Make the token");
  const other = await site.newPage();
  await other.goto(await page.getByLabel("Link that signs in").inputValue());
  await shows(other.locator("#sidebar"), "noční směna", "Operator");

  await page.bringToFront();
  await confirm(page, "Done");
  await button(page, "Revoke noční směna").click();
  await confirm(page, "Revoke");
  await row(page, "noční směna").waitFor({ state: "detached" });
  await shows(other.locator("main"), "Your token is no longer valid");

  await button(page, "Revoke admin").click();
  await button(page.getByRole("dialog"), "Revoke").click();
  await shows(page.getByRole("alert"), /administrator/);
});

test("each role is offered what it may do, and no more", async (t) => {
  const site = await serve(t, { ...quick("nightly"), ...FAILING, ...ENDLESS, ...EXCHANGE });
  const pages = [
    "",
    "jobs/nightly",
    `runs/${await site.run("grades", "failed")}`,
    `runs/${await site.run("endless", "running")}`,
    "exchange",
  ];
  const operating = ["Run nightly now", "Pause", "Back-fill", "Run now", "Resume", "Cancel"];
  const deciding = ["Approve staff for Ústřední knihovna"];

  for (const [role, expected] of Object.entries({
    viewer: [],
    operator: operating,
    admin: [...operating, ...deciding],
  })) {
    const page = await site.open("", { role });
    const offered = [];
    for (const address of pages) {
      await site.go(page, address);
      const names = await page
        .locator("main button")
        .evaluateAll((all) => all.map((one) => one.ariaLabel ?? one.textContent));
      offered.push(...names.filter((name) => [...operating, ...deciding].includes(name)));
    }
    assert.deepEqual(offered, expected, role);
    assert.equal(await link(page, "Tokens").count(), role === "admin" ? 1 : 0);
    await site.go(page, "tokens");
    await shows(page.locator("main"), role === "admin" ? "New token" : "Not allowed");
  }
});
