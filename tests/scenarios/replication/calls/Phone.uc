class Phone extends Actor;

var string Heard;

replication
{
    reliable if (Role == ROLE_Authority)
        ClientSay, ClientPlain, ClientOptional;
    reliable if (Role < ROLE_Authority)
        ServerSay;
}

simulated event PostNetBeginPlay() { Heard = Heard $ "begin;"; }

simulated function int ClientSay(string Word)
{
    Heard = Heard $ Word $ ";";
    return 1;
}

function ClientPlain() { Heard = Heard $ "plain;"; }

simulated function ClientOptional(Vector Place, array<int> Items, optional int Extra)
{
    Heard = Heard $ int(Place.X) @ Items.Length @ Extra $ ";";
}

function ServerSay(string Word) { Heard = Heard $ Word $ ";"; }

// Leaves what it heard where a step can still read it.
simulated event Destroyed() { default.Heard = Heard; }

simulated state Loud
{
    simulated function int ClientSay(string Word) { Heard = Heard $ Caps(Word) $ ";"; return 1; }
}

defaultproperties
{
    RemoteRole=ROLE_SimulatedProxy
}
