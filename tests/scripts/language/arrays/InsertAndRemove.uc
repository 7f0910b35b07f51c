class InsertAndRemove extends Actor;

var array<string> A;

function PostBeginPlay()
{
    A.Insert(0, 2);
    A[0] = "a"; A[1] = "b";
    A.Insert(1, 1);
    A.Insert(3, 0);
    A.Remove(3, 0);
    A.Insert(4, 1);             // expect warn: Attempt to insert 1 elements at 4 in array 'A' of length 3
    A.Insert(0, -1);            // expect warn: Attempt to insert -1 elements at 0 in array 'A' of length 3
    A.Remove(-1, 1);            // expect warn: Attempt to remove 1 elements at -1 in array 'A' of length 3
    A.Remove(1, MaxInt);        // expect warn: Attempt to remove 2147483647 elements at 1 in array 'A' of length 3
    Log(GetPropertyText("A"));  // expect: ("a","","b")
    A.Remove(0, 2);
    Log(GetPropertyText("A"));  // expect: ("b")
}
