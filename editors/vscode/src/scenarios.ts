// Runs, debugs and explores a scenario, and shows its timeline.
//
// Each action takes a scenario's file. From the command palette it is the one in the editor, or
// else one that the user picks.

import { execFile } from "node:child_process";
import * as fs from "node:fs/promises";
import * as os from "node:os";
import * as path from "node:path";
import * as vscode from "vscode";

import { command, engine } from "./settings";

/** A scenario has one of these at the start of a line, and other TOML files seldom do. */
const SIGN_OF_SCENARIO = /^\s*(\[\[(actor|client|step)\]\]|duration\s*=)/m;

const ACTIONS: Record<string, (scenario: string) => Promise<void>> = {
  Run: (scenario): Promise<void> => runInTerminal("run", scenario),
  Debug: debug,
  Explore: (scenario): Promise<void> => runInTerminal("explore", scenario),
  Timeline: showTimeline,
};

export function registerScenarioActions(): vscode.Disposable[] {
  const commands = Object.entries(ACTIONS).map(([title, action]) =>
    vscode.commands.registerCommand(`uscript.${title.toLowerCase()}`, async (file?: vscode.Uri) => {
      const scenario = file?.fsPath ?? (await chooseScenario());
      if (scenario !== undefined) {
        await vscode.workspace.saveAll();
        await action(scenario);
      }
    }),
  );
  const lenses = vscode.languages.registerCodeLensProvider(
    { scheme: "file", pattern: "**/*.toml" },
    { provideCodeLenses: lensesOf },
  );
  return [...commands, lenses];
}

function isScenario(document: vscode.TextDocument): boolean {
  return document.fileName.endsWith(".toml") && SIGN_OF_SCENARIO.test(document.getText());
}

function lensesOf(document: vscode.TextDocument): vscode.CodeLens[] {
  const top = new vscode.Range(0, 0, 0, 0);
  const titles = isScenario(document) ? Object.keys(ACTIONS) : [];
  return titles.map((title) => {
    const id = `uscript.${title.toLowerCase()}`;
    return new vscode.CodeLens(top, { title, command: id, arguments: [document.uri] });
  });
}

/** The scenario in the editor, or the workspace's only one, or the one that the user picks. */
export async function chooseScenario(): Promise<string | undefined> {
  const active = vscode.window.activeTextEditor?.document;
  if (active !== undefined && isScenario(active)) {
    return active.fileName;
  }
  const paths: string[] = [];
  for (const file of await vscode.workspace.findFiles("**/*.toml")) {
    if (isScenario(await vscode.workspace.openTextDocument(file))) {
      paths.push(file.fsPath);
    }
  }
  if (paths.length === 0) {
    void vscode.window.showErrorMessage("There is no scenario here. `uscript new` writes one.");
  }
  return paths.length < 2 ? paths[0] : vscode.window.showQuickPick(paths.sort());
}

function argumentsFor(subcommand: string, scenario: string): string[] {
  const game = engine();
  return [subcommand, scenario, ...(game === undefined ? [] : ["--engine", game])];
}

async function runInTerminal(subcommand: string, scenario: string): Promise<void> {
  const options = { cwd: path.dirname(scenario) };
  const list = argumentsFor(subcommand, scenario);
  const process = new vscode.ProcessExecution(command(), list, options);
  const name = `${subcommand} ${path.basename(scenario)}`;
  const scope = vscode.TaskScope.Workspace;
  const task = new vscode.Task({ type: "process" }, scope, name, "uscript", process);
  await vscode.tasks.executeTask(task);
}

async function debug(scenario: string): Promise<void> {
  const folder = vscode.workspace.getWorkspaceFolder(vscode.Uri.file(scenario));
  const name = path.basename(scenario);
  await vscode.debug.startDebugging(folder, { type: "uscript", request: "launch", name, scenario });
}

async function showTimeline(scenario: string): Promise<void> {
  const folder = await fs.mkdtemp(path.join(os.tmpdir(), "uscript-"));
  const page = path.join(folder, "timeline.html");
  // The page has the whole trace, so little of it need be printed.
  const list = [...argumentsFor("run", scenario), "--only", "warn", "--html", page];
  const complaint = await new Promise<string>((resolve) => {
    execFile(command(), list, { maxBuffer: Infinity }, (error) => resolve(error?.message ?? ""));
  });
  try {
    // A run with a failed `expect` still writes its page.
    const html = await fs.readFile(page, "utf8");
    const title = `Timeline of ${path.basename(scenario)}`;
    const options = { enableScripts: true, retainContextWhenHidden: true, localResourceRoots: [] };
    const column = vscode.ViewColumn.Active;
    const panel = vscode.window.createWebviewPanel("uscript.timeline", title, column, options);
    panel.webview.html = html;
  } catch {
    const options = { modal: true, detail: complaint };
    void vscode.window.showErrorMessage("There is no timeline.", options);
  } finally {
    await fs.rm(folder, { recursive: true });
  }
}
