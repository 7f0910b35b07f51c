// Has a variable of each kind that travels. A copy warns if it ever holds what it should not.
class Subject extends Actor;

struct Parcel
{
    var float Weight;
    var name Label;
    var class<Actor> Kind;
};

var int Rising, Slots[3], Secret, Gated;  // these only ever grow
var byte Left, Right;                     // written together, and often back to an earlier value
var string Text;                          // at times too long for a datagram
var int Charges;                          // predicted by the owner
var Parcel Load;
var Subject Friend;
var bool bGateOpen, bAnchor;

var int Highest[6];
var Controller OpenFor;  // a player whose client is known to have been sent this actor

replication
{
    reliable if (Role == ROLE_Authority)
        Rising, Slots, Left, Right, Text, Charges, Load, Friend, bGateOpen, bAnchor, ClientReliable;
    reliable if (Role == ROLE_Authority && bNetOwner)
        Secret;
    reliable if (Role == ROLE_Authority && bGateOpen)
        Gated;
    unreliable if (Role == ROLE_Authority)
        ClientUnreliable;
    reliable if (Role < ROLE_Authority)
        ServerReliable;
    unreliable if (Role < ROLE_Authority)
        ServerUnreliable;
}

event PostBeginPlay()
{
    bAlwaysRelevant = Rand(3) == 0;
    bOnlyRelevantToOwner = Rand(4) == 0;
    if (Rand(3) == 0)
        NetUpdateFrequency = 2 + Rand(8);
}

function Write(Subject Other)
{
    switch (Rand(11))
    {
        case 0: Rising++; break;
        case 1: Slots[Rand(3)]++; break;
        case 2: Secret++; break;
        case 3: Gated++; break;
        case 4: bGateOpen = !bGateOpen; break;
        case 5: Friend = Other; break;
        case 6:
            Text = string(Rand(10));
            if (Rand(4) == 0)
                while (Len(Text) < 2000)
                    Text = Text $ Text;
            break;
        case 7:
            Load.Weight = Rand(3) / 4.0;
            Load.Label = Name;
            Load.Kind = Class;
            break;
        case 8:
            AmbientSound = None;
            if (Rand(2) == 0)
                AmbientSound = Sound'Havoc.Hum';
            PlaySound(Sound'Havoc.Click');
            break;
        default:
            Left = Rand(3);
            Right = Left;
    }
}

// The server rejects an Amount of 0.
predicted function bool Charge(int Amount)
{
    Charges += Amount + 1;
    PlaySound(Sound'Havoc.Zap');
    if (Amount < 2)
        Spawn(class'Spark', Self);
    return Amount > 0 || Role < ROLE_Authority;
}

simulated event PostNetReceive()
{
    local int I;

    for (I = 0; I < 3; I++)
        Watch(I, Slots[I]);
    Watch(3, Rising);
    Watch(4, Secret);
    Watch(5, Gated);
    if (Left != Right)
        Warn("half an update was applied");
}

simulated function Watch(int I, int Value)
{
    if (Value < Highest[I])
        Warn("value" @ I @ "went back from" @ Highest[I] @ "to" @ Value);
    Highest[I] = Value;
}

// Calls the other side, if there is one.
simulated function Call(int Number, string Promise)
{
    if (Peer() == "")
        return;
    if (Promise == "certain")
        OpenFor = Player();
    Log("sent" @ Peer() @ Number @ Promise);
    if (Role == ROLE_Authority && Promise == "unreliable")
        ClientUnreliable(Number, Friend);
    else if (Role == ROLE_Authority)
        ClientReliable(Number, Load);
    else if (Promise == "unreliable")
        ServerUnreliable(Number, Friend, AmbientSound, Location);
    else
        ServerReliable(Number, Load);
}

simulated function ClientReliable(int Number, Parcel Extra) { Log("got" @ Peer() @ Number); }
simulated function ClientUnreliable(int Number, Actor Extra) { Log("got" @ Peer() @ Number); }
function ServerUnreliable(int Number, Actor Extra, Sound Noise, Vector Place)
{
    Log("got" @ Peer() @ Number);
}

// At times its actor ends while the server takes in calls, before any actor has ticked.
function ServerReliable(int Number, Parcel Extra)
{
    local Havoc Chaos;

    Log("got" @ Peer() @ Number);
    if (Rand(8) == 0)
        foreach DynamicActors(class'Havoc', Chaos)
            Chaos.Dismiss(Self);
}

simulated function string Peer()
{
    if (Level.NetMode == NM_Client)
        return "server";
    if (Player() != None)
        return Player().PlayerReplicationInfo.PlayerName;
    return "";
}

function Controller Player()
{
    local Actor Above;

    for (Above = Owner; Above != None && Controller(Above) == None; Above = Above.Owner);
    return Controller(Above);
}

function bool IsBelow(Actor Other)
{
    local Actor Above;

    for (Above = Self; Above != None && Above != Other; Above = Above.Owner);
    return Above != None;
}

// The rules of relevancy, written a second time.
function string RelevancyFor(Controller Viewer)
{
    if (bTearOff)
        return "torn";
    if (bAlwaysRelevant || bNoDelete || IsBelow(Viewer))
        return "relevant";
    if (bOnlyRelevantToOwner || (bHidden && AmbientSound == None)
        || VSize(Location - Viewer.Location) > 15000)
        return "irrelevant";
    return "relevant";
}

// All that is promised to a client, as words.
simulated function string Describe(bool bForOwner)
{
    local string Words;

    Words = Rising @ Slots[0] @ Slots[1] @ Slots[2] @ Left @ Len(Text) @ Mid(Text, 0, 1)
        @ Load.Weight @ Load.Label
        @ Load.Kind @ AmbientSound @ bHidden @ bTearOff @ Location;
    if (!bTearOff)
        Words = Words @ "Charges=" $ Charges;
    if (bGateOpen)
        Words = Words @ "Gated=" $ Gated;
    if (bForOwner && !bTearOff)
        Words = Words @ "Secret=" $ Secret;
    if (Friend != None && !bTearOff)
        Words = Words @ "Friend=" $ Friend.Name;
    return Words;
}

defaultproperties
{
    bNetNotify=True
}
