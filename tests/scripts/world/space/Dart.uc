class Dart extends Projectile;

simulated function Explode(vector HitLocation, vector HitNormal)
{
    Log("explodes" @ VSize(Velocity));
    Super.Explode(HitLocation, HitNormal);
}
