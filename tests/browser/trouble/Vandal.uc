// Writes markup wherever script text reaches the page, faults, and makes calls both ways.
class Vandal extends Actor;

var string Motto;
var Actor Nobody;

replication
{
    reliable if (Role == ROLE_Authority)
        Motto, Answer;
    reliable if (Role < ROLE_Authority)
        Ask;
}

function Deface()
{
    Motto = "</script><img src=x onerror=alert(1)><!--<script>" $ Chr(8232) $ "&lt;";
    Log(Motto);
}

function Stumble()
{
    Nobody.Destroy();
}

function Ask()
{
    Answer();
}

simulated function Answer();

defaultproperties
{
    RemoteRole=ROLE_SimulatedProxy
    bAlwaysRelevant=True
}
