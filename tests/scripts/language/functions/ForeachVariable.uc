class ForeachVariable extends Actor;

var Actor Slots[2];

function Actor First()
{
    local Bell B;

    foreach AllActors(class'Bell', B)
        return B;
}

function PostBeginPlay()
{
    local Object O;
    local Bell A, B;
    local int Pairs;

    Spawn(class'Bell');
    Spawn(class'Bell');
    foreach AllActors(class'Bell', O)
        break;
    foreach AllActors(class'Bell', A)
        foreach AllActors(class'Bell', B)
        {
            if (A == B) continue;
            Pairs++;
        }
    Log(O.Name @ A @ B @ Pairs @ First().Name);  // expect: Bell0 None None 2 Bell0
    foreach AllActors(class'Bell', Slots[1])
        Slots[0] = Slots[1];
    Log(Slots[0].Name @ Slots[1]);               // expect: Bell1 None
}
