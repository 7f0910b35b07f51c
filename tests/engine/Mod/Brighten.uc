class Brighten extends Mutator;

function ModifyPlayer(Pawn Other)
{
    Other.Glow += 2;
    Super.ModifyPlayer(Other);
}
