class Touches extends Actor;

function PostBeginPlay()
{
    local Ball A, B;

    A = Spawn(class'Ball');
    B = Spawn(class'Ball',,, vect(20,0,0));
    B.SetLocation(vect(0,0,20));
    B.SetLocation(vect(19,0,19));                                       // expect: Ball1 touches Ball0
                                                                        // expect: Ball0 touches Ball1
    B.SetLocation(B.Location);
    Log(A.Touching.Length @ B.Touching[0] == A);                        // expect: 1 True
    A.SetCollision(false);                                              // expect: Ball0 leaves Ball1
                                                                        // expect: Ball1 leaves Ball0
    A.SetCollision(true);
    A.SetCollision(, true);
    A.SetCollisionSize(500, 500);
    Log(A.Touching.Length @ A.bCollideActors);                          // expect: 0 True
    A.SetLocation(A.Location);                                          // expect: Ball0 touches Ball1
                                                                        // expect: Ball1 touches Ball0
    B.SetLocation(vect(-900,0,0));                                      // expect: Ball1 leaves Ball0
                                                                        // expect: Ball0 leaves Ball1
    B.bMovable = false;
    Log(B.SetLocation(Location) @ B.Move(vect(1,0,0)) @ B.Location.X);  // expect: False False -900.00
}
