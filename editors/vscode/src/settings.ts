// Reads the extension's settings.

import * as path from "node:path";
import * as vscode from "vscode";

/** The `uscript` command. */
export function command(): string {
  return vscode.workspace.getConfiguration("uscript").get<string>("path", "uscript");
}

/** The folder of the game's packages, if one is set. A relative path leads from the workspace. */
export function engine(): string | undefined {
  const written = vscode.workspace.getConfiguration("uscript").get<string>("engine", "");
  const root = vscode.workspace.workspaceFolders?.[0]?.uri.fsPath ?? ".";
  return written === "" ? undefined : path.resolve(root, written);
}
