class Singular extends Actor;

singular function int First(Singular Other)
{
    if (Other == None)
        return 1;
    return 10 + Second() + Other.First(None);
}

singular function int Second() { return 100; }

function PostBeginPlay()
{
    if (Owner != None)
        return;
    Log(First(Self) @ First(Spawn(Class, Self)) @ Second());  // expect: 10 11 100
}
