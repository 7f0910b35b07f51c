class Owners extends Actor;

function PostBeginPlay()
{
    local Parent A, B;

    A = Spawn(class'Parent');
    B = Spawn(class'Parent');
    SetOwner(A);                         // expect: Parent0 gained Owners0
    SetOwner(A);
    SetOwner(B);                         // expect: Parent0 lost Owners0
                                         // expect: Parent1 gained Owners0
    B.SetOwner(Self);
    SetOwner(Self);
    Log(B.Owner @ Owner.Name);           // expect: None Parent1
    B.Destroy();
    Log(Owner @ B == None @ bDeleteMe);  // expect: None True False
}
