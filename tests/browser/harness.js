// Makes pages with the built `uscript`, and opens them in headless Chromium.

import { spawnSync } from "node:child_process";
import { existsSync } from "node:fs";
import path from "node:path";
import { fileURLToPath, pathToFileURL } from "node:url";

import { chromium } from "playwright-core";

const ROOT = fileURLToPath(new URL("../..", import.meta.url));
const USCRIPT = process.env.USCRIPT ?? path.resolve(ROOT, process.env.CARGO_TARGET_DIR ?? "target", "debug", "uscript");

/** Starts the browser that `CHROMIUM` names, or else the one on the PATH. */
export function launch() {
  const folders = (process.env.PATH ?? "").split(path.delimiter);
  const names = ["chromium", "chromium-browser", "google-chrome"];
  const executablePath =
    process.env.CHROMIUM || names.flatMap((name) => folders.map((folder) => path.join(folder, name))).find(existsSync);
  if (!executablePath) throw new Error("there is no chromium on the PATH: install it, or set CHROMIUM to its path");
  const args = ["--disable-gpu", "--disable-quic", "--disable-background-networking", "--disable-component-update"];
  return chromium.launch({ executablePath, args });
}

/**
 * Runs `uscript run` in the project's root, and gives the page's address.
 * @param {string} file
 * @param {string[]} runArguments
 */
export function makePage(file, runArguments, status = 0) {
  const done = spawnSync(USCRIPT, ["run", ...runArguments, "--html", file], {
    cwd: ROOT,
    stdio: ["ignore", "ignore", "pipe"],
  });
  if (done.status !== status) throw new Error(`uscript ended with ${done.status}: ${done.error ?? done.stderr}`);
  return pathToFileURL(file).href;
}

/**
 * Waits until what has been asked for is drawn.
 * @param {import("playwright-core").Page} page
 */
export function drawn(page) {
  return page.evaluate(() => new Promise((resolve) => requestAnimationFrame(() => requestAnimationFrame(resolve))));
}
