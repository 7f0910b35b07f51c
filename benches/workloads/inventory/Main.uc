// Structs in a dynamic array: picking items up, stacking them, using them and losing them.
class Main extends Actor;

struct Item
{
    var int Kind, Count, Weight, Wear;
};

var array<Item> Bag;
var int Round, Seed, Checksum;

function int Roll(int Mask)
{
    Seed = (Seed * 1101 + 12345) & 0xFFFFF;
    return (Seed >> 8) & Mask;
}

function int Find(int Kind)
{
    local int I;

    for (I = 0; I < Bag.Length; I++)
        if (Bag[I].Kind == Kind)
            return I;
    return -1;
}

function PickUp(int Kind, int Count)
{
    local int Slot;
    local Item Found;

    Slot = Find(Kind);
    if (Slot >= 0)
    {
        Bag[Slot].Count = Min(Bag[Slot].Count + Count, 9);
        return;
    }
    Found.Kind = Kind;
    Found.Count = Count;
    Found.Weight = 1 + (Kind & 3);
    Bag[Bag.Length] = Found;
}

function Spend(int Kind)
{
    local int Slot;

    Slot = Find(Kind);
    if (Slot < 0)
        return;
    Bag[Slot].Count--;
    Bag[Slot].Wear += 3;
    if (Bag[Slot].Count == 0 || Bag[Slot].Wear > 10)
        Bag.Remove(Slot, 1);
}

function int Burden()
{
    local int I, Total;
    local Item Held;

    for (I = 0; I < Bag.Length; I++)
    {
        Held = Bag[I];
        Total += Held.Count * Held.Weight;
    }
    return Total;
}

function PlayRound()
{
    local int Turn;

    for (Turn = 0; Turn < 4000; Turn++)
    {
        PickUp(Roll(31), 1 + (Turn & 1));
        Spend(Roll(31));
        Spend(Roll(31));
        Checksum = (Checksum * 31 + Burden()) & 0xFFFFFF;
    }
}

auto state Working
{
Begin:
    for (Round = 0; Round < 150; Round++)
    {
        PlayRound();
        Sleep(0.0);
    }
    Log(Checksum);
}
