class Mutator extends Actor;

var Mutator NextMutator;

function ModifyPlayer(Pawn Other)
{
    if (NextMutator != None)
        NextMutator.ModifyPlayer(Other);
}
