class Switches extends Actor;

var string Seen;

function int Note(int N) { Seen $= N; return N; }

function string Pick(string Word)
{
    local string S;

    switch (Word)
    {
        case "a": S $= "A";
        default: S $= "?";
        case "b": S $= "B"; break;
        case "c" $ "d": return "CD";
    }
    return S;
}

function PostBeginPlay()
{
    local int I;

    Log(Pick("A") @ Pick("b") @ Pick("x") @ Pick("Cd"));                // expect: A?B B ?B CD
    switch (Note(2)) { case Note(1): case Note(2): case Note(3): }
    Log(Seen);                                                          // expect: 212
    for (I = 0; I < 3; I++)
    {
        switch (I) { case 0: continue; case 1: break; default: I = 7; }
        Seen = "round" @ I;
    }
    Log(Seen);                                                          // expect: round 7
    switch (Self) { case None: Log("none"); break; case Self: Log("self"); }  // expect: self
    switch (1.5) { case 1: Log("one"); break; case 1.5: Log("half"); }  // expect: half
    switch (Role) { case ROLE_Authority: switch (Tag) { case 'Switches': Log("both"); } }  // expect: both
}
