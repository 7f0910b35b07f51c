// Remakes docs/images/spider-timeline.png.

import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import path from "node:path";
import { fileURLToPath } from "node:url";

import { drawn, launch, makePage } from "./harness.js";

const folder = mkdtempSync(path.join(tmpdir(), "uscript-timeline-"));
const browser = await launch();
const page = await browser.newPage({ viewport: { width: 1200, height: 660 } });
await page.goto(makePage(path.join(folder, "spider.html"), ["scripts/spider"]));
await drawn(page);
// Over the first animation that Bob picks for himself.
const lane = await page.getByTitle("Boris on bob").boundingBox();
await page.mouse.move(lane.width + 500, lane.y + 47);
await drawn(page);
await page.screenshot({ path: fileURLToPath(new URL("../../docs/images/spider-timeline.png", import.meta.url)) });
await browser.close();
rmSync(folder, { recursive: true });
