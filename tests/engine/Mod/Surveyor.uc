// Calls natives that uscript lacks.
class Surveyor extends Actor;

function int CountLit()
{
    local Actor Each;
    local int Count;

    foreach LitActors(class'Actor', Each)
        Count++;
    return Count;
}

auto state Surveying
{
Begin:
    Log(CountPolygons() + CountPolygons() + CountPolygons() @ CountLit());
    FinishRendering();
    Log("rendered");
}
