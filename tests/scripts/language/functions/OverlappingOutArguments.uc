// Each `out` argument is a copy, even if it is a part of another one, and they are copied back in order.
class OverlappingOutArguments extends Actor;

struct Bag { var int Count; var array<int> Items; };

function PartFirst(out int X, out array<int> A) { X = 7; A[0] = 1; }
function PartLast(out array<int> A, out int X) { X = A.Length; }
function Twice(out array<int> A, out array<int> B) { A[0] = 5; B[1] = B[0]; }
function InBag(out int X, out Bag B) { X = 7; B.Items[0] = 1; }

function PostBeginPlay()
{
    local array<int> A;
    local Bag B;

    PartFirst(A[0], A);
    Log(A[0]);                  // expect: 1
    PartLast(A, A[3]);
    Log(A.Length @ A[3]);       // expect: 4 1
    Twice(A, A);
    Log(A[0] @ A[1]);           // expect: 1 1
    InBag(B.Items[0], B);
    Log(B.Items[0]);            // expect: 1
}
