class Crate extends Actor;

struct Bag
{
    var int Size;
    var array<int> Items;
};

var repnotify int Count, Cells[3], Unlisted;
var repnotify Crate Friend;
var Crate Guard;  // It is not replicated.
var int Initial, Later, Gated, Private, Unguarded;
var bool bOpen;
var Bag Sack;
var Plane Flat;
var Object Thing;
var string Text;

var string Heard;  // the variables that ReplicatedEvent has named
var int Receipts, Triggers;

replication
{
    reliable if (Role == ROLE_Authority)
        Count, Cells, Friend, Sack, Flat, Thing, Text;
    reliable if (Role == ROLE_Authority && bNetInitial)
        Initial;
    reliable if (Role == ROLE_Authority && !bNetInitial)
        Later;
    reliable if (Role == ROLE_Authority && Friend != None && Friend.bOpen)
        Gated;
    reliable if (Role == ROLE_Authority && bNetOwner)
        Private;
    reliable if (Role == ROLE_Authority && Guard == None)
        Unguarded;
}

simulated event ReplicatedEvent(name VarName) { Heard = Heard $ VarName $ ";"; }
simulated event PostNetReceive() { Receipts++; }
simulated event ClientTrigger() { Triggers++; }

defaultproperties
{
    RemoteRole=ROLE_SimulatedProxy
    bNetNotify=True
}
