// What clients may know of the game. It is Level.GRI on every machine.
class GameReplicationInfo extends ReplicationInfo;

// Each machine keeps its own list, in the order in which it heard of them.
var array<PlayerReplicationInfo> PRIArray;

simulated event PostNetBeginPlay()
{
    local PlayerReplicationInfo Earlier;

    Level.GRI = Self;
    foreach DynamicActors(class'PlayerReplicationInfo', Earlier)
        AddPRI(Earlier);
}

simulated function AddPRI(PlayerReplicationInfo PRI)
{
    if (IndexOfPRI(PRI) < 0)
        PRIArray[PRIArray.Length] = PRI;
}

simulated function RemovePRI(PlayerReplicationInfo PRI)
{
    if (IndexOfPRI(PRI) >= 0)
        PRIArray.Remove(IndexOfPRI(PRI), 1);
}

private simulated final function int IndexOfPRI(PlayerReplicationInfo PRI)
{
    local int Index;

    Index = PRIArray.Length - 1;
    while (Index >= 0 && PRIArray[Index] != PRI)
        Index--;
    return Index;
}
