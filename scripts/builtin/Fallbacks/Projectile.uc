// What uscript itself uses of Projectile, for a game whose Engine lacks some of it.
class Projectile extends Actor;

var float MaxSpeed;
