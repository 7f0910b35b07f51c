// Drives `uscript dap` with the client that VS Code's own adapters are tested with.
//
// USCRIPT names the built command.

import assert from "node:assert/strict";
import { test } from "node:test";
import { fileURLToPath } from "node:url";

import { DebugClient } from "@vscode/debugadapter-testsupport";

const scenario = fileURLToPath(new URL("../scenario.toml", import.meta.url));
const path = fileURLToPath(new URL("../Door.uc", import.meta.url));

async function start(context) {
  const client = new DebugClient(process.env.USCRIPT, "dap", "uscript");
  await client.start();
  context.after(() => client.stop());
  return client;
}

test("it stops on a client, and goes back to the server's line", async (context) => {
  const client = await start(context);
  await client.hitBreakpoint({ scenario }, { path, line: 41 });
  const { threads } = (await client.threadsRequest()).body;
  assert.deepEqual(threads.map((thread) => thread.name), ["server", "alice", "bob"]);

  const [frame] = (await client.stackTraceRequest({ threadId: 2 })).body.stackFrames;
  const [locals] = (await client.scopesRequest({ frameId: frame.id })).body.scopes;
  const { variables } = (await client.variablesRequest(locals)).body;
  assert.deepEqual(variables.map(({ name, value }) => [name, value]), [["Warmth", "10"]]);

  await Promise.all([
    client.assertStoppedLocation("goto", { path, line: 34 }),
    client.evaluateRequest({ expression: ":sender" }),
  ]);
  await Promise.all([
    client.assertStoppedLocation("step", { path, line: 34 }),
    client.stepBackRequest({ threadId: 1 }),
  ]);
});

test("with no breakpoint it prints the trace and ends", async (context) => {
  const client = await start(context);
  let trace = "";
  client.on("output", (event) => (trace += event.body.output));
  await Promise.all([
    client.configurationSequence(),
    client.launch({ scenario }),
    client.waitForEvent("terminated"),
  ]);
  assert.match(trace, /1\.060 +alice +Gate +log +greeted 20/);
});
