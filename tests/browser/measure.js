// Prints the figures of docs/timeline.md.

import { mkdtempSync, rmSync, statSync } from "node:fs";
import { tmpdir } from "node:os";
import path from "node:path";

import { drawn, launch, makePage } from "./harness.js";

/** @param {number[]} times */
const median = (times) => Math.round(times.sort((a, b) => a - b)[times.length >> 1]);

/**
 * Runs in the page. Times each of the page's own redraws, and reads a pixel so that painting counts.
 * @param {string[]} keys
 */
function timeKeys(keys) {
  return keys.map((key) => {
    const start = performance.now();
    dispatchEvent(new KeyboardEvent("keydown", { key }));
    draw();
    document.querySelector("#plot").getContext("2d").getImageData(0, 0, 1, 1);
    return performance.now() - start;
  });
}

const folder = mkdtempSync(path.join(tmpdir(), "uscript-timeline-"));
const browser = await launch();
console.log(`Chromium ${browser.version()}`);
for (const duration of ["75", "400"]) {
  const file = path.join(folder, "swarm.html");
  const address = makePage(file, ["tests/browser/swarm/swarm.toml", "--duration", duration]);
  const [loads, frames, layouts] = [[], [], []];
  let summary = "";
  for (let round = 0; round < 5; round++) {
    const page = await browser.newPage({ viewport: { width: 1280, height: 720 } });
    await page.goto(address);
    await drawn(page);
    loads.push(await page.evaluate(() => performance.now()));
    frames.push(...(await page.evaluate(timeKeys, [..."+".repeat(10), ..."-".repeat(10)])));
    layouts.push(...(await page.evaluate(timeKeys, [..."gggg"])));
    summary = await page.locator("#summary").textContent();
    await page.close();
  }
  console.log(`${summary}: ${(statSync(file).size / 1e6).toFixed(1)} MB, opens in ${median(loads)} ms`);
  console.log(`  a step of zoom ${median(frames)} ms, at worst ${Math.round(Math.max(...frames))} ms`);
  console.log(`  regrouping ${median(layouts)} ms`);
}
await browser.close();
rmSync(folder, { recursive: true });
