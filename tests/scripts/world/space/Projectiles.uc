class Projectiles extends Actor;

function PostBeginPlay()
{
    local Dart D;

    Instigator = Spawn(class'Pawn');
    Spawn(class'Trigger',,, vect(500,0,0));
    Spawn(class'Pawn',,, vect(1024,0,0));
    D = Spawn(class'Dart');
    D.Velocity.X = 5000;  // expect at 0.5: explodes 2000.00
                          // expect destroy: Dart
}
