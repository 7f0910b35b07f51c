class GameInfo extends Actor;

var Mutator BaseMutator;
var class<PlayerController> PlayerControllerClass;

static function string ParseOption(string Options, string Key)
{
    local string Before, Value, Rest;

    if (!Divide(Options $ "?", "?" $ Key $ "=", Before, Rest))
        return "";
    Divide(Rest, "?", Value, Rest);
    return Value;
}

static native function string ParseKillMessage(string Killer, string Victim, string Message);

event InitGame(string Options, out string Error)
{
    local array<string> Paths;
    local Mutator Added;
    local int I;

    for (I = Split(ParseOption(Options, "Mutator"), ",", Paths) - 1; I >= 0; I--)
    {
        Added = Spawn(class<Mutator>(DynamicLoadObject(Paths[I], class'Class')));
        Added.NextMutator = BaseMutator;
        BaseMutator = Added;
    }
}

event PreLogin(string Options, string Address, string PlayerID, out string Error)
{
    if (ParseOption(Options, "Name") == "mallory")
        Error = "banned";
}

event PlayerController Login(string Portal, string Options, out string Error)
{
    local PlayerController NewPlayer;

    NewPlayer = Spawn(PlayerControllerClass);
    NewPlayer.Nickname = ParseOption(Options, "Name") $ ParseOption(Options, "Clan");
    return NewPlayer;
}

event PostLogin(PlayerController NewPlayer)
{
    RestartPlayer(NewPlayer);
}

function RestartPlayer(Controller aPlayer)
{
    aPlayer.Possess(Spawn(aPlayer.PawnClass,,, Level.NavigationPointList.Location));
    if (BaseMutator != None)
        BaseMutator.ModifyPlayer(aPlayer.Pawn);
}

defaultproperties
{
    PlayerControllerClass=class'PlayerController'
}
