// A fused op that cannot go on faults as its parts would.
class Faults extends Actor;

struct Pair { var int A, B; };

var array<int> Items;
var array<Pair> Pairs;
var int Slots[2];
var Faults Nobody;

function int Touched() { return 1; }

function PostBeginPlay()
{
    local int I, Own[2];

    I = 2;
    if (Items[I] == 0) Log("zero");         // expect warn: Accessed array 'Items' out of bounds (2/0)
                                            // expect: zero
    if (Pairs[I].B < I) Log("less");        // expect warn: Accessed array 'Pairs' out of bounds (2/0)
                                            // expect: less
    Items[I] = I;
    Items[3] = I;
    Log(Items.Length @ Items[I]);           // expect: 4 2
    Slots[I] = I;                           // expect warn: Accessed array 'Slots' out of bounds (2/2)
    Own[I] = I;                             // expect warn: Accessed array 'Own' out of bounds (2/2)
    Log(Slots[I - 1] @ Own[I - 1]);         // expect: 2 2
    Log(Nobody.Touched() + 5);              // expect warn: Accessed None 'Nobody'
                                            // expect: 5
}
