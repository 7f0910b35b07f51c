class Iterators extends Actor;

var string Seen;

function Note(Actor A) { Seen $= Right(A.Name, 1); }
function Flush() { Log("[" $ Seen $ "]"); Seen = ""; }

function PostBeginPlay()
{
    local Marker M, All[4];
    local LevelInfo L;

    All[0] = Spawn(class'Marker', Self,, vect(121,0,0));
    All[1] = Spawn(class'Marker', All[0],, vect(122,0,0));
    All[2] = Spawn(class'Marker',, 'Red', vect(0,0,50));
    All[3] = Spawn(class'Marker',, 'Red', vect(0,9,0));
    All[2].bHidden = true;
    All[2].SetCollision(true);
    All[3].SetCollision(true);
    foreach AllActors(class'Marker', M, 'Red') Note(M);
    Flush();  // expect: [23]
    foreach DynamicActors(class'LevelInfo', L) Note(L);
    foreach ChildActors(class'Marker', M) Note(M);
    Flush();  // expect: [01]
    foreach RadiusActors(class'Marker', M, 100) Note(M);
    Flush();  // expect: [023]
    foreach RadiusActors(class'Marker', M, 1, vect(140,0,0)) Note(M);
    Flush();  // expect: [01]
    foreach CollidingActors(class'Marker', M, 100) Note(M);
    Flush();  // expect: [23]
    foreach VisibleActors(class'Marker', M) Note(M);
    Flush();  // expect: [013]
    foreach VisibleCollidingActors(class'Marker', M, 100) Note(M);
    Flush();  // expect: [23]
    foreach VisibleCollidingActors(class'Marker', M, 100,, true) Note(M);
    Flush();  // expect: [3]
    All[3].SetLocation(vect(0,0,40));
    foreach All[3].TouchingActors(class'Marker', M) Note(M);
    Flush();  // expect: [2]
    foreach AllActors(class'Marker', M)
    {
        Note(M);
        Spawn(class'Marker');
        if (M == All[0])
            All[1].Destroy();
    }
    Flush();  // expect: [023]
}
