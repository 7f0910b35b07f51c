class Controller extends Actor;

var Pawn Pawn;
var class<Pawn> PawnClass;
var const Controller nextController;

replication
{
    reliable if (Role == ROLE_Authority)
        Pawn;
}

native final function AddController();

event PostBeginPlay()
{
    AddController();
}

event HearNoise(float Loudness, Actor NoiseMaker)
{
    Log("hears" @ NoiseMaker.Name);
}

function Possess(Pawn aPawn)
{
    Pawn = aPawn;
    Pawn.SetOwner(self);
    Pawn.SetPhysics(PHYS_Falling);
}

defaultproperties
{
    PawnClass=class'Pawn'
    bOnlyRelevantToOwner=True
}
