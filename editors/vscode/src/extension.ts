// Connects VS Code to `uscript lsp` and `uscript dap`. All the work is done there.

import * as vscode from "vscode";
import { LanguageClient } from "vscode-languageclient/node";

import { chooseScenario, registerScenarioActions } from "./scenarios";
import { command, engine } from "./settings";

type Launch = vscode.DebugConfiguration;

export async function activate(context: vscode.ExtensionContext): Promise<void> {
  const client = new LanguageClient(
    "uscript",
    { command: command(), args: ["lsp"] },
    {
      documentSelector: [
        { scheme: "file", language: "unrealscript" },
        { scheme: "file", pattern: "**/*.toml" },
      ],
      initializationOptions: vscode.workspace.getConfiguration("uscript"),
      synchronize: {
        configurationSection: "uscript",
        fileEvents: vscode.workspace.createFileSystemWatcher("**/*.{uc,uci,toml}"),
      },
    },
  );
  context.subscriptions.push(
    client,
    ...registerScenarioActions(),
    vscode.commands.registerCommand("uscript.sender", goToSender),
    vscode.debug.registerDebugConfigurationProvider("uscript", {
      resolveDebugConfiguration: (_, launch): Promise<Launch | undefined> => complete(launch),
    }),
    vscode.debug.registerDebugAdapterDescriptorFactory("uscript", {
      createDebugAdapterDescriptor: (session): vscode.DebugAdapterExecutable => {
        const cwd = session.workspaceFolder?.uri.fsPath;
        return new vscode.DebugAdapterExecutable(command(), ["dap"], { cwd });
      },
    }),
  );
  await client.start();
}

/** Fills in what a launch leaves out. With no `launch.json`, that is everything. */
async function complete(launch: Launch): Promise<Launch | undefined> {
  const scenario: unknown = launch.scenario ?? (await chooseScenario());
  const defaults = { type: "uscript", request: "launch", name: "Debug scenario", engine: engine() };
  return scenario === undefined ? undefined : { ...defaults, ...launch, scenario };
}

/** From the menu of a variable, VS Code passes that variable. */
async function goToSender(clicked?: { variable?: { name: string } }): Promise<void> {
  const expression = `:sender ${clicked?.variable?.name ?? ""}`;
  await vscode.debug.activeDebugSession?.customRequest("evaluate", { expression, context: "repl" });
}
