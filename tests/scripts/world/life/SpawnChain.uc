class SpawnChain extends Actor;

function GainedChild(Actor Other) { Log("GainedChild" @ Other.Owner @ Other.Location); }

function PostBeginPlay()
{
    local Witness W;

    Instigator = Spawn(class'Pawn');
    SetLocation(vect(1,2,3));
    SetRotation(rot(4,5,6));
    W = Spawn(class'Witness', Self, 'Late');                     // expect: GainedChild None 1.00,2.00,3.00
                                                                 // expect: Witness0 PreBeginPlay
                                                                 // expect: Witness0 BeginPlay
                                                                 // expect: Witness0 PostBeginPlay Witness
                                                                 // expect: Witness0 BeginState
                                                                 // expect: Witness0 PostNetBeginPlay
    Log(W.Tag @ W.Owner.Name @ W.Instigator.Name @ W.Rotation);  // expect: Late SpawnChain0 Pawn0 4,5,6
}
