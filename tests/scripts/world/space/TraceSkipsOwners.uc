class TraceSkipsOwners extends Actor;

function PostBeginPlay()
{
    local Block Vehicle, Driver;
    local vector Where, Normal;

    Vehicle = Spawn(class'Block',,, vect(100,0,0));
    Driver = Spawn(class'Block', Vehicle,, vect(200,0,0));
    Spawn(class'Block', Self,, vect(300,0,0));
    Log(Trace(Where, Normal, vect(900,0,0),, true).Name);  // expect: Block0
    SetOwner(Driver);
    Log(Trace(Where, Normal, vect(900,0,0),, true).Name);  // expect: Block2
}
