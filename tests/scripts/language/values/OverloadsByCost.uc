class OverloadsByCost extends Actor;

static final operator(20) string Meets (Object A, Object B) { return "objects"; }
static final operator(20) string Meets (Actor A, Actor B) { return "actors"; }
static final preoperator int ? (string S) { return Len(S); }
static final postoperator int ? (out int N) { N *= 2; return N; }
static final operator(46) array<string> += (out array<string> List, coerce string Item)
{
    List[List.Length] = Item;
    return List;
}

function PostBeginPlay()
{
    local float F;
    local int I;
    local byte B;
    local array<string> Words;

    F = 7 / 2;
    Log(F @ 7 / 2.0 @ 3 * 0.5);                // expect: 3.00 3.50 1.50
    I = 5; B = 8;
    I += 0.9;
    B *= 0.5;
    Log(I @ B @ (I *= 0.5) @ (I /= 0.25));     // expect: 5 0 2 8
    I = 16777217;
    I *= 1;
    Log(I);                                    // expect: 16777217
    Log(Self Meets Level @ Self Meets Class);  // expect: actors objects
    I = 4;
    Log(?"four" @ (I?) @ I);                   // expect: 4 8 8
    Words += "a" $ "b";
    Words += 2;
    Log(Words[0] @ Words[1]);                  // expect: ab 2
}
