// The types and functions that generated programs use. No function can see their variables, so
// it makes no difference where those are kept.
class Base extends Actor;

struct Rec
{
    var int N;
    var float F;
    var byte B;
    var bool Flag;
    var string T;
    var int Pair[2];
    var array<int> List;
};

struct Nest
{
    var Rec Inner;
    var Vector V;
    var array<Rec> Recs;
};

var Peer First, Second;
var int Calls;

function Run();

function int Next() { Calls++; return Calls; }
function int Seven() { return 7; }
final function int Twice(int A) { return A + A; }
function int Sum(int A, optional int B, optional int C) { return A + B * 3 + C; }
function int Nudge(out int Index) { Index = (Index + 1) & 3; return Index; }
function int Exchange(out int A, out int B)
{
    local int Held;
    Held = A;
    A = B + 1;
    B = Held;
    return A - B;
}
function int Take(out int X, out array<int> A) { X += 7; A[0] = A.Length; return X; }
function int Give(out array<int> A, out int X) { A[1] = A.Length + X; X = -5; return A.Length; }
function int Both(out array<int> A, out array<int> B)
{
    A[0] += 3;
    B[1] += A[0] + B[0];
    return B[0];
}
function int Keep(array<int> A, out array<int> B) { B[0] += 1; A[1] += 9; return A[0] + B.Length; }
function int Empty(out array<int> A) { A.Length = A.Length / 2; return A.Length; }
function int Pick(out Rec R, out array<Rec> Recs)
{
    R.List[0] += 2;
    Recs[1] = R;
    Recs[0].N++;
    return R.N;
}
function int Poke(out Rec R, out int X) { R.N += X; R.List[1] = X; X = R.List.Length; return X; }
function int Deep(out int X, out Nest N)
{
    N.Recs[0] = N.Inner;
    N.Inner.List[0] += 1;
    X += 5;
    return X;
}
function int Row(out int Items[3], out int X) { Items[1] += X; X = Items[0]; return Items[2]; }
function float Halve(out float F, optional float More) { F = F * 0.5 + More; return F; }
function byte Wrap(out byte B) { B += 200; return B; }
function bool Flip(out bool Flag) { Flag = !Flag; return Flag; }
function string Mark(out string S) { S = "é" $ Left(S, 4); return S; }
function Vector Turn(out Vector V) { V = V cross vect(0, 1, 1); return V; }
function array<int> Longer(array<int> A) { A[A.Length & 7] = 4; return A; }
function array<int> Echo(out array<int> A) { A[0] += 1; return A; }
function Rec Made(int N) { local Rec R; R.N = N; R.List[1] = N; return R; }
function Rec Changed(out Rec R) { R.List[0] += 1; R.N--; return R; }

function Peer Cycle(out Peer P)
{
    if (P == None) P = First;
    else if (P == First) P = Second;
    else P = None;
    return P;
}

function string FloatText(float F) { return F @ (F * 1048576); }
function string VectorText(Vector V) { return FloatText(V.X) @ FloatText(V.Y) @ FloatText(V.Z); }
function string NestText(Nest N) { return RecText(N.Inner) @ VectorText(N.V) @ RecsText(N.Recs); }

function string RecText(Rec R)
{
    return "{" $ R.N @ FloatText(R.F) @ R.B @ R.Flag @ R.T @ R.Pair[0] @ R.Pair[1]
        @ IntsText(R.List) $ "}";
}

function string IntsText(array<int> A)
{
    local string Text;
    local int I;

    for (I = 0; I < A.Length; I++) Text @= A[I];
    return "[" $ Text $ "]";
}

function string RecsText(array<Rec> A)
{
    local string Text;
    local int I;

    for (I = 0; I < A.Length; I++) Text @= RecText(A[I]);
    return "[" $ Text $ "]";
}

function string TextsText(array<string> A)
{
    local string Text;
    local int I;

    for (I = 0; I < A.Length; I++) Text $= A[I] $ "|";
    return Text;
}

// Runs a program between two fresh peers, and logs what it has done to them.
function Play(class<Base> Kind)
{
    local Base Program;

    Log("==");
    Program = Spawn(Kind);
    Program.First = Spawn(class'Peer');
    Program.Second = Spawn(class'Peer');
    Program.Second.Count = 100;
    Program.Run();
    Log(Program.Calls @ Program.First.Text() @ Program.Second.Text());
    Program.First.Destroy();
    Program.Second.Destroy();
}
