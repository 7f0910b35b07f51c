// The page of `run --html`, used as a person would. Every test also fails on a request or a console message.

import assert from "node:assert/strict";
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import path from "node:path";
import { after, test } from "node:test";

import { drawn, launch, makePage } from "./harness.js";

/** @typedef {import("playwright-core").Page} Page */

const folder = mkdtempSync(path.join(tmpdir(), "uscript-timeline-"));
const browser = await launch();
after(async () => {
  await browser.close();
  rmSync(folder, { recursive: true });
});

const spider = makePage(path.join(folder, "spider.html"), ["scripts/spider"]);
const duel = makePage(path.join(folder, "duel.html"), ["scripts/fireball-duel"]);
const trouble = makePage(path.join(folder, "trouble.html"), ["tests/browser/trouble/trouble.toml"], 1);
const lossy = makePage(path.join(folder, "lossy.html"), ["tests/browser/trouble/lossy.toml", "--why", "Val.Motto"]);

/** How far below a lane's top its marks, its states and its animations are, if it has all three. */
const [MARKS, STATES, ANIMS] = [10, 29, 47];

/**
 * @param {string} address
 * @param {(page: Page) => Promise<void>} use
 */
async function visit(address, use) {
  const page = await browser.newPage({ viewport: { width: 1280, height: 1300 }, colorScheme: "light", offline: true });
  /** @type {string[]} */
  const noise = [];
  page.on("request", (request) => request.url() !== address && noise.push(`request for ${request.url()}`));
  page.on("console", (message) => noise.push(message.text()));
  page.on("pageerror", (error) => noise.push(String(error.stack)));
  page.on("dialog", (dialog) => noise.push("a dialog") && dialog.dismiss());
  await page.addInitScript(recordDrawing);
  await page.goto(address);
  await drawn(page);
  await use(page);
  await page.close();
  assert.deepEqual(noise, []);
}

/** Runs in the page. Keeps the calls that drew the plot's latest frame, each of which begins with `setTransform`. */
function recordDrawing() {
  const pen = CanvasRenderingContext2D.prototype;
  for (const name of ["setTransform", "fillRect", "fillText", "measureText", "fill", "stroke", "lineTo"]) {
    const original = pen[name];
    pen[name] = function (...values) {
      if (name === "setTransform") window.frame = [];
      if (this.canvas.id === "plot") window.frame.push([name, ...values.filter((value) => typeof value !== "object")]);
      return original.apply(this, values);
    };
  }
}

/** @type {(page: Page, name: string) => Promise<any[][]>} */
async function callsOf(page, name) {
  await drawn(page);
  return page.evaluate((name) => window.frame.filter((call) => call[0] === name).map((call) => call.slice(1)), name);
}

/** @type {(page: Page) => Promise<string[]>} */
const textsDrawn = async (page) => (await callsOf(page, "fillText")).map(([text]) => text);

/** @type {(page: Page) => Promise<string[]>} */
async function lanes(page) {
  await drawn(page);
  return page.locator(".lane").evaluateAll((labels) => labels.map((label) => label.title));
}

/** @type {(page: Page) => Promise<number[]>} */
async function range(page) {
  await drawn(page);
  return (await page.locator("#range").textContent()).match(/[\d.]+/g).map(Number);
}

/** @type {(page: Page, lane: string, seconds: number, below: number) => Promise<[number, number]>} */
async function placeOf(page, lane, seconds, below) {
  const [start, end] = await range(page);
  const label = await page.getByTitle(lane, { exact: true }).boundingBox();
  const plot = await page.locator("#plot").boundingBox();
  return [label.width + 12 + ((seconds - start) / (end - start)) * (plot.width - label.width - 24), label.y + below];
}

/** @type {(page: Page, lane: string, seconds: number, below: number) => Promise<string>} */
async function hover(page, lane, seconds, below) {
  await page.mouse.move(...(await placeOf(page, lane, seconds, below)));
  await drawn(page);
  return (await page.locator("#details").innerText()).replace(/\s+/g, " ");
}

/** @type {(page: Page, from: [string, number], to: [string, number]) => Promise<boolean>} */
async function hasArrow(page, from, to) {
  const { y: top } = await page.locator("#plot").boundingBox();
  const [tail, head] = [await placeOf(page, ...from, MARKS - top), await placeOf(page, ...to, MARKS - top)];
  const points = await callsOf(page, "lineTo");
  const distance = (a, b) => Math.hypot(a[0] - b[0], a[1] - b[1]);
  return points.slice(1).some((point, index) => distance(points[index], tail) < 1.5 && distance(point, head) < 10.5);
}

test("there is a lane for each actor and machine, grouped either way", () =>
  visit(spider, async (page) => {
    const byActor = await lanes(page);
    assert.deepEqual(byActor.slice(0, 4), ["Boris on server", "Boris on alice", "Boris on bob", "Inmate on server"]);
    assert.equal(byActor.length, 18);
    assert.equal((await textsDrawn(page)).filter((text) => text === "CountingDown").length, 3);
    await page.getByText("By machine").click();
    assert.deepEqual((await lanes(page)).slice(0, 2), ["Boris on server", "Inmate on server"]);
    assert.deepEqual((await lanes(page)).sort(), byActor.sort());
    await page.locator(".group", { hasText: "server" }).click();
    assert.equal((await lanes(page))[0], "Boris on alice");
  }));

test("hovering gives the details, and what the other machines are doing", () =>
  visit(spider, async (page) => {
    assert.match(
      await hover(page, "Boris on bob", 3, STATES),
      /^Boris on bob GiantSpider STATE ?Rising 2.160 to 3.660 s/,
    );
    assert.match(
      await hover(page, "Boris on alice", 4, ANIMS),
      /Glare 3.540 to 4.440 s .* server CountingDown Stamp alice CountingDown Glare bob CountingDown Groom/,
    );
    assert.match(await hover(page, "Boris on bob", 2.16, MARKS), /bClientTrigger=True .* by server at 2.000 s, 160 ms/);
    await page.mouse.move(...(await placeOf(page, "Boris on bob", 0.5, STATES)));
    assert.ok(await page.locator("#details").isHidden());
  }));

test("an arrow goes from its sender's lane and time to its receiver's", async () => {
  await visit(spider, async (page) => {
    assert.ok(await hasArrow(page, ["Boris on server", 2], ["Boris on bob", 2.16]));
    assert.ok(!(await hasArrow(page, ["Boris on alice", 2], ["Boris on bob", 2.16])));
  });
  await visit(trouble, async (page) => {
    assert.ok(await hasArrow(page, ["Val on alice", 5], ["Val on server", 5.1]));
    assert.ok(await hasArrow(page, ["Val on server", 5.1], ["Val on alice", 5.2]));
  });
});

test("the wheel, the keys and dragging zoom and pan within the run", () =>
  visit(spider, async (page) => {
    const rounded = async () => (await range(page)).map((time) => Math.round(time * 10) / 10);
    await page.mouse.move(...(await placeOf(page, "Boris on alice", 2, STATES)));
    await page.mouse.wheel(0, -240);
    assert.deepEqual(await rounded(), [1, 5]);
    assert.ok(!(await textsDrawn(page)).includes("♪ Blast"));
    await page.keyboard.press("d");
    assert.deepEqual(await rounded(), [1.6, 5.6]);

    const drag = async (from, to) => {
      const target = await placeOf(page, "Boris on alice", to, STATES);
      await page.mouse.move(...(await placeOf(page, "Boris on alice", from, STATES)));
      await page.mouse.down();
      await page.mouse.move(...target);
      await page.mouse.up();
    };
    await drag(5, 2);
    assert.deepEqual(await rounded(), [4, 8]);
    await page.keyboard.down("Shift");
    await drag(7, 6);
    await page.keyboard.up("Shift");
    assert.deepEqual(await rounded(), [6, 7]);
    for (let count = 0; count < 20; count++) await page.keyboard.press("+");
    const [start, end] = await range(page);
    assert.equal(Math.round((end - start) * 1000), 2);
    await page.keyboard.press("0");
    assert.deepEqual(await range(page), [0, 8]);
  }));

test("text, kinds and machines filter the lanes", () =>
  visit(spider, async (page) => {
    const search = page.getByRole("searchbox");
    await search.fill("health");
    assert.deepEqual(await lanes(page), ["Inmate on alice", "Inmate on bob"]);
    await search.fill("giantspider -alice -click");
    assert.deepEqual(await lanes(page), ["Boris on server", "Boris on bob"]);
    assert.deepEqual(
      (await textsDrawn(page)).filter((text) => text.startsWith("♪")),
      ["♪ Blast", "♪ Blast"],
    );
    await search.fill("(.*");
    assert.deepEqual(await lanes(page), []);
    assert.ok(await page.locator("#empty").isVisible());
    await search.fill("");
    await page.locator("#kinds button", { hasText: "sound" }).click({ modifiers: ["Shift"] });
    await page.locator("#machines button", { hasText: "bob" }).click();
    assert.deepEqual(await lanes(page), ["Boris on server", "Boris on alice"]);
    assert.ok(!(await textsDrawn(page)).includes("Rising"));
  }));

test("a copy differs from the server only beyond what its link explains", () =>
  visit(spider, async (page) => {
    await page.locator("#kinds button", { hasText: "differs" }).click({ modifiers: ["Shift"] });
    await page.getByRole("searchbox").fill("state");
    assert.deepEqual(await lanes(page), ["Inmate on alice", "Inmate on bob"]);
    await page.getByRole("searchbox").fill("anim");
    assert.deepEqual(await lanes(page), ["Boris on alice", "Boris on bob"]);
  }));

test("the theme follows the system, and can be changed", () =>
  visit(spider, async (page) => {
    const looks = async () => {
      await drawn(page);
      const reds = await page.evaluate(() => {
        const copy = new OffscreenCanvas(1, 1).getContext("2d");
        copy.drawImage(document.querySelector("#plot"), 0, 0);
        const background = getComputedStyle(document.body).backgroundColor;
        return [Number(background.match(/\d+/)[0]), copy.getImageData(0, 0, 1, 1).data[0]];
      });
      return reds.map((red) => (red > 128 ? "light" : "dark")).join();
    };
    assert.equal(await looks(), "light,light");
    await page.emulateMedia({ colorScheme: "dark" });
    assert.equal(await looks(), "dark,dark");
    await page.getByRole("button", { name: "Theme" }).click();
    assert.equal(await looks(), "light,light");
  }));

test("a predicted actor shares its twin's lanes, and a rejection is a problem", () =>
  visit(duel, async (page) => {
    await page.getByRole("searchbox").fill("Fireball0");
    assert.deepEqual(await lanes(page), ["Fireball0 on server", "Fireball0 on alice", "Fireball0 on bob"]);
    assert.match(await hover(page, "Fireball0 on alice", 3, MARKS), /predicted, as Fireball_local0/);
    await page.getByRole("searchbox").fill("reject");
    await page.getByText("Next problem").click();
    assert.match(await page.locator("#details").textContent(), /^Morgana on alice.*reject.*5.400 s · key 2/);
  }));

test("script text stays text, in the details and in a failure", () =>
  visit(trouble, async (page) => {
    const motto = "</script><img src=x onerror=alert(1)><!--<script>\\u{2028}&lt;";
    assert.ok((await hover(page, "Val on server", 2, MARKS)).includes(motto));
    assert.ok((await hover(page, "Val on alice", 2.1, MARKS)).includes(`Motto=${motto}`));
    const failures = await page.locator("#failures").innerText();
    assert.ok(failures.includes('"<img src=y>"') && failures.includes(motto), failures);
    assert.deepEqual([await page.locator("img").count(), await page.locator("script").count()], [0, 2]);
  }));

test("the policy refuses markup even from the page's own script", async () => {
  const page = await browser.newPage();
  await page.goto(trouble);
  await assert.rejects(
    page.evaluate(() => (document.body.innerHTML = "<b>")),
    /TrustedHTML/,
  );
  await page.close();
});

test("a warning has its stack, and a failure its place in time", () =>
  visit(trouble, async (page) => {
    await page.keyboard.press("n");
    assert.match(
      await page.locator("#details").textContent(),
      /Accessed None 'Nobody'.*Vandal.Stumble at .*Vandal.uc:23/,
    );
    await page.getByRole("button", { name: "Show", exact: true }).click();
    assert.deepEqual(await range(page), [4, 8]);
    assert.ok((await textsDrawn(page)).includes("failed on server"));
  }));

test("the work of a frame is bounded with 100,000 events, and with more than a page holds", async () => {
  for (const duration of ["75", "400"]) {
    const swarm = makePage(path.join(folder, "swarm.html"), ["tests/browser/swarm/swarm.toml", "--duration", duration]);
    await visit(swarm, async (page) => {
      const count = Number((await page.locator("#summary").textContent()).split(" ")[0].replace(",", ""));
      assert.ok(count >= 100_000, `${count} events`);
      assert.equal(
        await page.getByText(/The page is full at .* leaves out \d+ later events/).isVisible(),
        count === 500_000,
      );
      assert.equal(count === 500_000, duration === "400");
      for (const keys of ["", "+++", "++++++++", "0g"]) {
        for (const key of keys) await page.keyboard.press(key);
        await drawn(page);
        const [calls, nodes] = await page.evaluate(() => [window.frame.length, document.querySelectorAll("*").length]);
        assert.ok(calls > 300 && calls < 30_000 && nodes < 300, `${calls} calls and ${nodes} nodes after "${keys}"`);
      }
      await page.locator("#scroller").evaluate((scroller) => scroller.scrollTo(0, scroller.scrollHeight));
      assert.ok((await lanes(page)).includes("Drone99 on bob"));
      await page.getByRole("searchbox").fill("drone42");
      assert.deepEqual(await lanes(page), ["Drone42 on server", "Drone42 on alice", "Drone42 on bob"]);
    });
  }
});

test("a run that ends where it starts can still be looked at", () =>
  visit(
    makePage(path.join(folder, "instant.html"), ["tests/browser/swarm/Drone.uc", "--duration", "0.001"]),
    async (page) => {
      assert.deepEqual(await lanes(page), ["Drone0 on server"]);
      assert.match(await hover(page, "Drone0 on server", 0, MARKS), /Circling/);
    },
  ));

/** @type {(page: Page) => Promise<string>} */
async function detailsOf(page) {
  await drawn(page);
  return (await page.locator("#details").innerText()).replace(/\s+/g, " ");
}

/** @type {(page: Page, keys: string[]) => Promise<void>} */
async function press(page, ...keys) {
  for (const key of keys) await page.keyboard.press(key);
  await drawn(page);
}

/** @type {(page: Page) => Promise<string | null>} */
const currentRow = (page) => page.locator("#labels .current").getAttribute("title");

/**
 * Runs in the page. Describes the spans of one kind in every lane, as "lane text start end".
 * @param {string} kind
 */
function spansOf(kind) {
  const spans = layout.rows.flatMap((row) => row.tracks ?? []).flatMap((track) => track.spans);
  const nameOf = ({ actor, machine }) => `${actor.name} on ${trace.machines[machine].name}`;
  const ofKind = spans.filter((span) => span.kind === kind);
  return ofKind.map(({ lane, text, start, end }) => `${nameOf(lane)} ${text} ${start / 1e6} ${end / 1e6}`);
}

test("the keyboard alone reads how long Bob's spider waited", () =>
  visit(spider, async (page) => {
    await press(page, "ArrowDown");
    for (let count = 0; (await currentRow(page)) !== "Boris on bob"; count++) {
      assert.ok(count < 10);
      await press(page, "ArrowDown");
    }
    for (let count = 0; !(await detailsOf(page)).includes("bClientTrigger"); count++) {
      assert.ok(count < 10);
      await press(page, "ArrowRight");
    }
    assert.match(await detailsOf(page), /^Boris on bob .*bClientTrigger=True .* 160 ms/);
    const ring = await page.evaluate(() => getComputedStyle(document.querySelector("#stage"), "::after").borderWidth);
    assert.equal(ring, "2px");

    await press(page, "Escape");
    assert.ok(await page.locator("#details").isHidden());
    await press(page, "Enter");
    assert.match(await detailsOf(page), /bClientTrigger/);
    await press(page, "End");
    assert.match(await detailsOf(page), /bCollideActors=False at 6.680 s/);
    await press(page, "ArrowUp", "ArrowUp", "ArrowUp", "Enter");
    assert.equal((await lanes(page))[0], "Inmate on server");
    await press(page, "ArrowRight");
    assert.equal((await lanes(page))[0], "Boris on server");
  }));

test("a stopped animation ends at its stop, and is no difference", async () => {
  await visit(makePage(path.join(folder, "stamped.html"), ["scripts/timestamp-spider"]), async (page) => {
    assert.ok((await page.evaluate(spansOf, "anim")).includes("Boris on bob Groom 7.3 7.5"));
    assert.ok((await page.evaluate(spansOf, "differs")).every((span) => span.startsWith("Inmate")));
  });
  await visit(duel, async (page) => {
    assert.deepEqual(await page.evaluate(spansOf, "differs"), []);
    await page.getByRole("searchbox").fill("Morgana alice anim");
    await press(page, "Enter", "End");
    assert.match(await detailsOf(page), /Throw 5.200 to 5.260 s .*stopped/);
  });
});

test("overlapping predictions each have a track for their whole length", () =>
  visit(makePage(path.join(folder, "runner.html"), ["scripts/predicted-movement"]), async (page) => {
    const [tracks, cutShort] = await page.evaluate(() => {
      const all = layout.rows.flatMap((row) => row.tracks ?? []).filter(({ kind }) => kind === "predict");
      const isCut = (span, index, spans) => spans[index + 1]?.start < span.end;
      return [all.length, all.flatMap(({ spans }) => spans.filter(isCut)).length];
    });
    assert.ok(tracks > 4, `${tracks} tracks`);
    assert.equal(cutShort, 0);
  }));

test("a value that was sent again is marked, with its reasons beside it", () =>
  visit(lossy, async (page) => {
    await page.getByRole("searchbox").fill("rep again");
    await press(page, "Enter", "ArrowRight");
    assert.match(await detailsOf(page), /Motto=Late .* first lost at 2.000 s · sent again/);
    assert.ok((await textsDrawn(page)).includes("Motto=Late, sent again"));
    await page.getByRole("searchbox").fill("why lost");
    await press(page, "Enter", "Home");
    assert.match(await detailsOf(page), /Motto="Late" is sent, and its packet is lost .*Vandal.uc:4/);
  }));

test("the filter picks exactly one actor and knows the legend, and one key resets the view", () =>
  visit(makePage(path.join(folder, "few.html"), ["tests/browser/swarm/swarm.toml", "--duration", "2"]), async (page) => {
    const [search, atFirst] = [page.getByRole("searchbox"), await lanes(page)];
    await search.fill("Drone1");
    assert.deepEqual(await lanes(page), ["Drone1 on server", "Drone1 on alice", "Drone1 on bob"]);
    await search.fill("Drone1 Drone10 bob");
    assert.deepEqual(await lanes(page), ["Drone1 on bob", "Drone10 on bob"]);
    await search.fill("join");
    assert.deepEqual(await lanes(page), ["PlayerController0 on server", "PlayerController1 on server"]);
    await page.locator("#machines button", { hasText: "bob" }).click();
    await press(page, "g", "+", "r");
    assert.deepEqual([await lanes(page), await range(page), await search.inputValue()], [atFirst, [0, 2], ""]);
    assert.equal(await page.locator('[aria-pressed="false"]').count(), 1);
  }));

test("zooming keeps the selected event in its place", () =>
  visit(spider, async (page) => {
    const [x, y] = await placeOf(page, "Boris on bob", 2.16, MARKS);
    await page.mouse.click(x, y);
    await page.mouse.move(1200, 600);
    await press(page, "+", "+", "+", "+", "+");
    assert.match(await detailsOf(page), /bClientTrigger/);
    assert.ok(Math.abs((await placeOf(page, "Boris on bob", 2.16, MARKS))[0] - x) < 2);
  }));

test("the next problem is counted, opens a failure, and is missed when there is none", async () => {
  await visit(trouble, async (page) => {
    await press(page, "n");
    assert.equal(await page.locator("#problem-status").textContent(), "1 of 2");
    await press(page, "n");
    assert.equal(await page.locator("#problem-status").textContent(), "2 of 2");
    assert.match(await detailsOf(page), /^this `expect` does not hold.*Val.Motto == /);
  });
  await visit(makePage(path.join(folder, "calm.html"), ["scripts/starter"]), async (page) => {
    await page.getByText("Next problem").click();
    assert.equal(await page.locator("#problem-status").textContent(), "No problems in this run");
  });
});

test("hiding animations hides their differences", () =>
  visit(spider, async (page) => {
    const differing = async () => new Set((await page.evaluate(spansOf, "differs")).map((span) => span.split(" ")[3]));
    assert.deepEqual(await differing(), new Set(["anim", "state"]));
    await page.locator("#kinds button", { hasText: "anim" }).click();
    assert.deepEqual(await differing(), new Set(["state"]));
  }));

test("long details are expanded by a key", () =>
  visit(lossy, async (page) => {
    await page.getByRole("searchbox").fill("log");
    await press(page, "Enter", "ArrowRight");
    assert.ok(!(await detailsOf(page)).includes("the end"));
    await press(page, "Enter", "Enter");
    assert.match(await detailsOf(page), /the end.*Show less/);
  }));

test("each client has a graph of its bandwidth", () =>
  visit(spider, async (page) => {
    assert.equal(await page.locator(".graph").count(), 2);
    assert.match(await hover(page, "Bandwidth of bob", 2.05, 10), /^The link of bob 2.000 to 2.100 s DOWN ?[1-9]\d* bytes/);
    assert.equal((await textsDrawn(page)).filter((text) => text.startsWith("peak down")).length, 2);
  }));

test("the header folds in a narrow window", () =>
  visit(spider, async (page) => {
    await page.setViewportSize({ width: 420, height: 700 });
    assert.ok((await page.locator("header").boundingBox()).height < 50);
    assert.ok(await page.getByText("Next problem").isHidden());
    await page.getByRole("button", { name: "Controls" }).click();
    assert.ok(await page.getByText("Next problem").isVisible());
  }));
