// `Super(C)` runs a function of a class that is no ancestor. What only `C` has is out of reach.
class Borrower extends Actor;

var int Own;
var array<int> List;

function int First() { return 71; }
function int Second() { return 72; }
function Trigger(Actor Other, Pawn EventInstigator) { Log("triggered by" @ Other.Tag); }

event PostBeginPlay()
{
    local Ledger Real;

    Tag = 'Mine';
    Log(Super(Ledger).Shared()); // expect: Mine 8 Borrower True
    Super(Ledger).CallInherited(); // expect: triggered by Mine
    Log(Super(Ledger).Escapes()); // expect: False

    // expect warn: Accessed 'Total' through Super of an unrelated class
    Log(Super(Journal).Read()); // expect: 100
    // expect warn: Accessed 'Total' through Super of an unrelated class
    // expect warn: Accessed 'Entries' through Super of an unrelated class
    Super(Ledger).Write();
    Log(Own @ List.Length); // expect: 70 0
    // expect warn: Accessed 'Virtual' through Super of an unrelated class
    Log(Super(Ledger).CallVirtual()); // expect: 0
    // expect warn: Accessed 'Virtual' through Super of an unrelated class
    Log(Super(Ledger).CallGlobal()); // expect: 0
    // expect warn: Accessed 'Total' through Super of an unrelated class
    Log(Super(Ledger).CallFinal()); // expect: 0
    // expect warn: Accessed 'OnChange' through Super of an unrelated class
    Super(Ledger).CallDelegate();
    // expect warn: Accessed 'Total' through Super of an unrelated class
    Log(Super(Ledger).ReadDefault()); // expect: 0
    // expect warn: Accessed null class context 'Class'
    Log(Super(Ledger).ReadThroughClass()); // expect: 0
    GotoState('Busy');
    // expect warn: Accessed 'OnlyHere' through Super of an unrelated class
    Log(Try()); // expect: 0

    // The lender's own objects run the same code as before.
    Real = Spawn(class'Journal');
    Log(Real.Read() @ Real.CallVirtual() @ Real.CallGlobal() @ Real.CallFinal()); // expect: 105 1 1 5
    Log(Real.Escapes() @ class'Ledger'.static.ReadDefault() @ Real.ReadThroughClass()); // expect: True 5 5
    Real.Write();
    Real.GotoState('Busy');
    Log(Real.Total @ Real.Entries[0] @ Real.InState()); // expect: 9 9 3
}

function int Try();

state Busy
{
    function int Try() { return Super(Ledger).InState(); }
}

defaultproperties
{
    Own=70
}
