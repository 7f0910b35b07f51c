class DynamicArraysGrow extends Actor;

var array<int> A;
var array<vector> Spots;
var array<bool> Flags;

function Keep(out int N);

function PostBeginPlay()
{
    local int I;

    I = A[2];                                                        // expect warn: Accessed array 'A' out of bounds (2/0)
    A[-1] = 1;                                                       // expect warn: Accessed array 'A' out of bounds (-1/0)
    A[-1]++;                                                         // expect warn: Accessed array 'A' out of bounds (-1/0)
    Spots[0].X = 1;                                                  // expect warn: Accessed array 'Spots' out of bounds (0/0)
    Spots[0].X += 1;                                                 // expect warn: Accessed array 'Spots' out of bounds (0/0)
    Log(A.Length @ Spots.Length);                                    // expect: 0 0
    A[1] = 4;
    A[2]++;
    A[3] *= 2;
    Keep(A[5]);
    Spots[1] += vect(1,2,3);
    Flags[1] = true;
    Log(A.Length @ A[0] @ A[2] @ Spots[1].Z @ Flags[0] @ Flags[1]);  // expect: 6 0 1 3.00 False True
    A.Length = 1;
    A.Length += 2;
    Log(A[1] @ A.Length++ @ --A.Length);                             // expect: 0 3 3
    A.Length -= 9;
    Log(A.Length);                                                   // expect: 0
    A[A.Length] = A.Length + 7;
    Log(A.Length @ A[0]);                                            // expect: 1 7
}
