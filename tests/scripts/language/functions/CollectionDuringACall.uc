class CollectionDuringACall extends Actor;

var name Word;

// Makes enough garbage for several collections.
function string Churn()
{
    local int I;
    local Animal Litter;

    for (I = 0; I < 30000; I++)
    {
        Litter = new class'Animal';
        SetPropertyText("Word", "junk" $ I $ Litter.Name);
    }
    return "-";
}

function Animal Make(int Legs)
{
    local Animal Made;

    Made = new class'Animal';
    Made.Marks[0] = Legs;
    return Made;
}

function name Coin() { SetPropertyText("Word", "Fresh" $ 1); return Word; }
function string Join(Animal A, name N, string S, string Later) { return A.Marks[0] @ N @ S $ Later; }
function Destroyed() { Log(Churn()); }

function PostBeginPlay()
{
    local array<string> Parts;

    Split("x,y" $ 2, ",", Parts);
    Log(Join(Make(6), Coin(), "made" $ 3, Churn()) @ Parts[1]);  // expect: 6 Fresh1 made3- y2
    Destroy();                                                   // expect: -
    Log(Churn() @ Make(8).Marks[0] @ Tag);                       // expect: - 8 CollectionDuringACall
}
