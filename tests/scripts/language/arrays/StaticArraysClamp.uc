class StaticArraysClamp extends Actor;

var int Cells[3];

function int Sum(int Copy[3]) { Copy[0] += 100; return Copy[0] + Copy[2]; }
function Fill(out int Target[3]) { Target[1] = 8; }

function PostBeginPlay()
{
    Cells[7] = 5;                                                 // expect warn: Accessed array 'Cells' out of bounds (7/3)
    Cells[-1]++;                                                  // expect warn: Accessed array 'Cells' out of bounds (-1/3)
    Fill(Cells);
    Log(Sum(Cells) @ Cells[0] @ Cells[1.9] @ ArrayCount(Cells));  // expect: 106 1 8 3
}
