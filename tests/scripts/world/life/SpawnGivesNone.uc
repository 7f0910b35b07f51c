class SpawnGivesNone extends Actor;

function PostBeginPlay()
{
    local Actor A;

    Log(Spawn(None) @ Spawn(class'Info') @ Spawn(class'LevelInfo'));  // expect: None None None
    A = Spawn(class'Stillborn');                                      // expect: Stillborn0 PreBeginPlay
    A = Spawn(class'Stillborn');                                      // expect: Stillborn1 PreBeginPlay
    Log(A @ Level.Destroy());                                         // expect: None False
}
