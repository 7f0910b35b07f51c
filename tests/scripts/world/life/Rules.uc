class Rules extends GameInfo;

function InitGame(string Options, out string Error) { Log("InitGame" @ Level.Game.Name @ Level.GRI == GameReplicationInfo); }
