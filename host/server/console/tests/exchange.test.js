import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { join } from "node:path";
import test from "node:test";
import { EXCHANGE } from "./fixtures.js";
import { button, confirm, eventually, region, row, serve, shows } from "./harness.js";

test("a subscription is approved, revoked and requested again, on the map and on the record", async (t) => {
  const site = await serve(t, {});
  const page = await site.open("exchange");
  await shows(page.locator("main"), "No datasets are exchanged");

  const sqlite = (file, statements) =>
    execFileSync("sqlite3", [join(site.folder, file), statements], { encoding: "utf8" });
  sqlite(
    "hr.db",
    "CREATE TABLE staff (id INTEGER, name TEXT, phone TEXT); INSERT INTO staff VALUES (1, '李娜', '555')",
  );
  site.write(EXCHANGE);
  const map = page.getByRole("group", { name: "Exchange map" });
  await shows(map, "人事处", "中心数据库", "Ústřední knihovna", "Never synced");
  await shows(page.locator("main"), "1 request to decide");

  const subscription = row(region(page, "Dataset staff"), "Ústřední knihovna");
  const decide = async (who, action, note, state) => {
    await button(who, `${action} staff for Ústřední knihovna`).click();
    await who.getByLabel("Note").fill(note);
    await confirm(who, action);
    await shows(subscription, state);
  };

  await decide(page, "Approve", "pro výpůjčky", "Approved");
  await site.run("sync-staff", "succeeded");
  await shows(map, /Synced (now|\d+ \w+ ago)/);
  await shows(subscription, /now|ago/);
  assert.equal(sqlite("library.db", "SELECT * FROM staff"), "1|李娜\n");

  await decide(page, "Revoke", "no longer needed", "Revoked");
  await eventually(async () => assert.doesNotMatch(await map.innerText(), /knihovna/));
  await decide(await site.open("exchange", { role: "operator" }), "Request", "needed after all", "Requested");
  await decide(page, "Decline", "still not", "Revoked");
  await shows(
    region(page, "Decisions"),
    /Revoked\s+admin.*still not.*Requested\s+a operator.*after all.*Revoked.*no longer.*Approved\s+admin.*pro výpůjčky/s,
  );
});
