// A player with one Subject that stays its own, so that calls on it can never be dropped.
class Anchored extends PlayerController;

event PostBeginPlay()
{
    if (Role == ROLE_Authority)
        Spawn(class'Subject', Self).bAnchor = true;
}
