class Delegates extends Actor;

function string Mine(out int Count) { Count += 10; return "mine"; }

function PostBeginPlay()
{
    local Bell A, B;
    local int N;

    A = Spawn(class'Bell');
    B = Spawn(class'Bell');
    A.OnRing = Mine;
    Log(A.OnRing(N) @ N @ B.OnRing(N) @ N);  // expect: mine 10 own body -1
    A.OnRing = B.Answer;
    Log(A.OnRing(N) @ N);                    // expect: awake 0
    B.GotoState('Asleep');
    Log(A.OnRing(N));                        // expect: asleep
    B.Destroy();
    Log(A.OnRing(N));                        // expect: own body
    A.OnRing = Mine;
    A.OnRing = None;
    Log(A.OnRing(N));                        // expect: own body
}
