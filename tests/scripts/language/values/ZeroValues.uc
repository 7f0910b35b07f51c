class ZeroValues extends Actor;

function Check()
{
    local byte B;
    local float F;
    local bool T;
    local string S;
    local name N;
    local class<Actor> C;
    local vector V;
    local array<int> A;
    local int Fixed[2];

    Log(B @ F @ T @ Len(S) @ N @ C @ V.Z @ A.Length @ Fixed[1]);
    B = 1; F = 1; T = true; S = "s"; N = 'N'; C = Class; V.Z = 1; A[0] = 1; Fixed[1] = 1;
}

function string NoReturn(bool bReturn) { if (bReturn) return "x"; }
function vector NoBody();

function PostBeginPlay()
{
    Check();                                           // expect: 0 0.00 False 0 None None 0.00 0 0
    Check();                                           // expect: 0 0.00 False 0 None None 0.00 0 0
    Log(NoReturn(true) $ NoReturn(false) @ NoBody());  // expect: x 0.00,0.00,0.00
}
