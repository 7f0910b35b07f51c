// A viewpoint that circles at running speed.
class Roamer extends PlayerController;

var float Phase;

event Tick(float DeltaTime)
{
    if (Role < ROLE_Authority)
        return;
    if (Phase == 0)
        Phase = 1 + 6 * FRand();
    Phase += DeltaTime * 0.1;
    SetLocation(vect(5000,0,0) * Cos(Phase) + vect(0,5000,0) * Sin(Phase));
}
