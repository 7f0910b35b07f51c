class LeftToRight extends Actor;

struct Bag { var array<int> Items; };

var int Field;
var array<int> List;
var Bag First, Second;

function int Raise(out int N) { N += 10; return N; }
function int Grow() { Field += 10; List.Length = 0; return 1; }
function string Pair(int A, int B) { return A @ B; }
function Bag Spoil() { First.Items[0] = 9; return Second; }

function PostBeginPlay()
{
    local int I, Cells[3];
    local vector V;
    local bool B;

    I = 1;
    Log(I + Raise(I) @ I);             // expect: 12 11
    Log(Pair(I, I++) @ I < I++ + 1);  // expect: 11 11 True
    Log(Field + Grow() @ Field);      // expect: 1 10
    Field += Grow();
    Log(Field);                       // expect: 21
    I = 0;
    Cells[I] = ++I;
    Cells[I++] += 5;
    Log(Cells[0] @ Cells[1] @ I);     // expect: 1 5 2
    I = I++;
    Log(I);                           // expect: 2
    List.Length = 5;
    List[2] = Grow();
    Log(List.Length @ List[2]);       // expect: 3 1
    V = vect(1,2,3);
    V = V cross vect(0,0,1);
    V *= V.X;
    Log(V);                           // expect: 4.00,-2.00,0.00
    B = !B && !B;
    Log(B);                           // expect: True
    First.Items[0] = 1;
    Second = First;
    Log(First == Spoil());            // expect: True
}
