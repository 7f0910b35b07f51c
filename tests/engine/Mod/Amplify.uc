class Amplify extends Mutator;

function ModifyPlayer(Pawn Other)
{
    Other.Glow *= 10;
    Super.ModifyPlayer(Other);
}
