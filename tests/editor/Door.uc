// A door that counts its visitors.
class Door extends Actor;

enum EMood { MOOD_Calm, MOOD_Wild };

var int Visits; // How often it was <opened>.
var int Secret;
var EMood Mood;
var Door Twin;
var() float Delay;

replication
{
    reliable if (Role == ROLE_Authority)
        Visits, ClientGreet;
    reliable if (Role == ROLE_Authority && bNetOwner)
        Secret;
    reliable if (Role < ROLE_Authority)
        ServerKnock;
}

// Adds up two numbers.
simulated function int Sum(int First, optional int Second)
{
    local int Total;

    Total = First + Second;
    return Total;
}

function Trigger(Actor Other, Pawn EventInstigator)
{
    Log("Grüße 😀"); Visits = Sum(Visits, 1);
    ClientGreet(10);
    ClientGreet(20);
    GotoState('Opening');
}

simulated function ClientGreet(int Warmth)
{
    Log("greeted" @ Warmth);
}

function ServerKnock()
{
    Twin.Secret = 1;
}

simulated event Timer()
{
    Mood = MOOD_Wild;
}

simulated state Opening
{
Begin:
    SetTimer(0.25, true);
    Sleep(Delay);
Wide:
    Log("open");
}

defaultproperties
{
    RemoteRole=ROLE_SimulatedProxy
    bAlwaysRelevant=True
    Delay=0.6
}
