// Any keyword of a statement can name a function. Where both readings fit, the statement wins.
class Keywords extends Actor;

var int Sum;

replication
{
    reliable if (Role == ROLE_Authority) Until, Break;
}

delegate int OnAdd(int N, optional int More);

function int If(int N, optional int More) { Sum += N + More; return N; }
function int Else(int N, optional int More) { Sum += N + More; return N; }
function int For(int N, optional int More) { Sum += N + More; return N; }
function int ForEach(int N, optional int More) { Sum += N + More; return N; }
function int While(int N, optional int More) { Sum += N + More; return N; }
function int Do(int N, optional int More) { Sum += N + More; return N; }
function int Until(int N, optional int More) { Sum += N + More; return N; }
function int Switch(int N, optional int More) { Sum += N + More; return N; }
function int Case(int N, optional int More) { Sum += N + More; return N; }
function int Break(int N, optional int More) { Sum += N + More; return N; }
function int Continue(int N, optional int More) { Sum += N + More; return N; }
function int Return(int N, optional int More) { Sum += N + More; return N; }
function int Goto(int N, optional int More) { Sum += N + More; return N; }
function int Assert(int N, optional int More) { Sum += N + More; return N; }
function int Stop(int N, optional int More) { Sum += N + More; return N; }

function int Returns() { return Return(2) + For(1); }

event PostBeginPlay()
{
    local int N, Table[3];

    N = If(1) + Else(1) + For(1) + ForEach(1) + While(1) + Do(1) + Until(1) + Switch(1)
        + Case(1) + Break(1) + Continue(1) + Return(1) + Goto(1) + Assert(1) + Stop(1);
    Log(N @ Sum); // expect: 15 15

    Sum = 0;
    If(1, 1); Else(1, 1); For(1, 1); ForEach(1, 1); While(1, 1); Do(1, 1); Until(1, 1); Switch(1, 1);
    Case(1, 1); Break(1, 1); Continue(1, 1); Return(1, 1); Goto(1, 1); Assert(1, 1); Stop(1, 1);
    Log(Sum); // expect: 30

    Sum = 0;
    Else(1); For(1); ForEach(1); Do(1); Until(1); Switch(1); Case(1); Break(1); Continue(1); Stop(1);
    Self.If(1); Self.While(1); Self.Return(1); Self.Goto(1); Self.Assert(1);
    Log(Sum); // expect: 15

    Sum = 0;
    if (If(1) == 1) For(10); else Do(100);
    do { Until(1); } until (While(1) == 1);
    for (For(1); While(0) > 0; Do(1)) {}
    Log(Sum); // expect: 14

    Table[Case(2)] = Max(Do(3), -Goto(1));
    switch (Switch(3)) { case Case(3): Log(Table[2] @ Returns()); } // expect: 3 3
    OnAdd = While;
    Log(OnAdd(6)); // expect: 6

    N = 0;
    if (False); else (N++);
    If(N++ == 1);
    Log(N); // expect: 2
}
