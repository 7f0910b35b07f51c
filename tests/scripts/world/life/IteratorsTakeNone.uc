class IteratorsTakeNone extends Actor;

function PostBeginPlay()
{
    local class<Marker> NoClass;
    local Object O;
    local Actor A;
    local Marker M;

    Spawn(class'Marker').SetCollision(true);
    foreach AllActors(None, A, 'LevelInfo') Log(A.Name);  // expect: LevelInfo0
    foreach CollidingActors(NoClass, A, 9) Log(A.Name);   // expect: Marker0
    foreach AllObjects(None, O)
        if (O == Self)
            Log("found");                                 // expect: found

    // The variable never gets an actor that it cannot hold.
    foreach AllActors(NoClass, M) Log(M.Name);            // expect: Marker0
    A = Level;
    foreach AllActors(class<Marker>(A.Class), M)
        Log(M.Name);                                      // expect: Marker0
    foreach AllObjects(NoClass, M) Log(M.Name);           // expect: Marker0
}
