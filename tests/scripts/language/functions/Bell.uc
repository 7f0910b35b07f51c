class Bell extends Actor;

delegate string OnRing(out int Count) { Count = -1; return "own body"; }

function string Answer(out int Count) { Count++; return "awake"; }

state Asleep
{
    function string Answer(out int Count) { return "asleep"; }
}
