class Rotating extends Actor;

auto state Turning
{
Begin:
    RotationRate = rot(7,-60000,0);
    bFixedRotationDir = true;
    SetPhysics(PHYS_Rotating);
    Sleep(4);
    Log(Rotation.Pitch @ Rotation.Yaw);  // expect: 28 -240000
    SetRotation(rot(0,1000,0));
    RotationRate = rot(500,1000,0);
    DesiredRotation = rot(100,65036,0);
    bRotateToDesired = true;
    Sleep(1);
    Log(Rotation);                       // expect: 100,0,0
}

function EndedRotation() { Log(Rotation); }  // expect at 5.5: 100,65036,0
