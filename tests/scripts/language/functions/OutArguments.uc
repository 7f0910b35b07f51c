class OutArguments extends Actor;

struct Cell { var int N; var bool bSet; };

var int Field;
var array<int> List;
var array<Cell> Cells;
var OutArguments Other;

function Peek(out int N) { N = 5; Log(Field); }
function Both(out int A, out int B) { B = 2; A = 1; }
function Shrink(out int N) { List.Length = 0; N = 7; }
function Redirect(out int N) { Other = None; N = 8; }
function Flag(out bool B, optional out int N) { B = true; N++; }
function Add(out int N, int More) { N += More; }
function int Overwrite() { Field = 50; List[0] = 50; return 1; }
function int Extend(out array<int> A) { A[0] = 99; return 0; }
function int FirstOf(out array<int> A, int Unused) { return A[0]; }

function PostBeginPlay()
{
    local int I, Fixed[2];
    local float F;
    local array<int> Mine;

    Peek(Field);                       // expect: 0
    Both(I, I);
    Log(Field @ I);                    // expect: 5 2
    I = 0;
    Both(Fixed[I], I);
    Log(Fixed[0] @ Fixed[1] @ I);      // expect: 1 0 2
    Shrink(List[1]);
    Log(List.Length @ List[1]);        // expect: 2 7
    Other = Self;
    Redirect(Other.Field);
    Log(Field);                        // expect: 8
    Cells.Length = 1;
    Flag(Cells[0].bSet, Cells[0].N);
    Flag(Cells[0].bSet);
    Log(Cells[0].bSet @ Cells[0].N);   // expect: True 1
    Both(F, I + 0);
    Log(F @ I);                        // expect: 0.00 2
    Add(Field, Overwrite());
    Log(Field);                        // expect: 9
    List[0] = 8;
    Add(List[0], Overwrite());
    Log(List[0]);                      // expect: 9
    Mine[0] = 1;
    Log(FirstOf(Mine, Extend(Mine)));  // expect: 1
}
