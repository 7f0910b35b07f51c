class Geometry extends Actor;

function bool Near(vector A, vector B) { return VSize(A - B) < 0.001; }

function PostBeginPlay()
{
    local vector X, Y, Z, V;
    local rotator R;
    local Quat Q, Half;

    V = vect(1,2,3);
    Log(V * V @ 2 * V / 4 @ V dot V);                                 // expect: 1.00,4.00,9.00 0.50,1.00,1.50 14.00
    Log(VSize(vect(3,4,0)) @ Normal(X) @ MirrorVectorByNormal(V, vect(0,0,9)));  // expect: 5.00 0.00,0.00,0.00 1.00,2.00,-3.00
    R = rot(3,-3,65536) * 1.5;
    Log(R.Pitch @ R.Yaw @ R.Roll @ (R / 3).Yaw @ Normalize(R).Roll);  // expect: 4 -4 98304 -1 -32768
    GetAxes(rot(0,16384,16384), X, Y, Z);
    Log(X @ Y @ Z);                                                   // expect: 0.00,1.00,0.00 0.00,0.00,-1.00 -1.00,0.00,0.00
    R = rot(3000,20000,-9000);
    GetAxes(R, X, Y, Z);
    Log(OrthoRotation(X, Y, Z) == R @ Near(V >> R, X + 2 * Y + 3 * Z) @ Near(V >> R << R, V));  // expect: True True True
    Invert(X, Y, Z);
    Log(Near(V << R, X + 2 * Y + 3 * Z));                             // expect: True
    GetUnAxes(R, X, Y, Z);
    Log(Near(V << R, X + 2 * Y + 3 * Z));                             // expect: True
    Q = QuatFromRotator(R);
    Log(Near(QuatRotateVector(Q, V), V >> R) @ QuatToRotator(Q) == R @ QuatProduct(Q, QuatInvert(Q)).W);  // expect: True True 1.00
    Q = QuatFromAxisAndAngle(vect(0,0,1), Pi / 2);
    Half = QuatSlerp(QuatFromRotator(rot(0,0,0)), Q, 0.5);
    Log(QuatRotateVector(Q, V) @ QuatToRotator(Half));                // expect: -2.00,1.00,3.00 0,8192,0
    Log(QuatRotateVector(QuatFindBetween(vect(2,0,0), vect(0,0,5)), vect(1,0,0)));  // expect: 0.00,0.00,1.00
}
