class Referee extends GameInfo;

function PostLogin(PlayerController NewPlayer)
{
    Log("login" @ NewPlayer.PlayerReplicationInfo.PlayerName @ NumPlayers @ NewPlayer.RemoteRole @ NewPlayer.Pawn.RemoteRole);
}

function Logout(Controller Exiting) { Log("logout" @ NumPlayers @ Exiting.Pawn != None); }

function Killed(Controller Killer, Controller Killed, Pawn KilledPawn, class<DamageType> DamageType)
{
    Log("killed" @ Killer != None @ Killed != None @ KilledPawn.Health @ DamageType.Name);
}
