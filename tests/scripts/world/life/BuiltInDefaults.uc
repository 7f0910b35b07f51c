class BuiltInDefaults extends Actor;

function PostBeginPlay()
{
    Log(Role @ RemoteRole @ NetUpdateFrequency @ CollisionRadius @ Mass @ DrawScale @ bMovable);  // expect: 4 1 100.00 22.00 100.00 1.00 True
    Log(Level.bStatic @ Level.bHidden @ Level.DefaultGravity @ Level.KillZ @ Level.NetMode);  // expect: True True -950.00 -10000.00 0
    Log(class'Pawn'.default.Health @ class'Pawn'.default.CollisionHeight @ class'Fell'.default.bArmorStops);  // expect: 100 78.00 True
    Log(class'Projectile'.default.LifeSpan @ class'Trigger'.default.CollisionRadius);  // expect: 14.00 40.00
    SetOverlayMaterial(Shader'A.First', 1, false);
    SetOverlayMaterial(Shader'A.Second', 2, false);
    Log(OverlayMaterial @ OverlayTimer);                                 // expect: A.First 1.00
    SetOverlayMaterial(Shader'A.Second', 2, true);
    SetDrawScale(2);
    SetDrawType(DT_Mesh);
    LinkMesh(SkeletalMesh'A.Bones');
    Log(OverlayMaterial @ DrawScale @ DrawType == DT_Mesh @ Mesh.Name);  // expect: A.Second 2.00 True Bones
}
