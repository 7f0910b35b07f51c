class ObjectsAndClasses extends Actor;

function PostBeginPlay()
{
    local Token Older, Newer;
    local Object O;

    Log(IsA('actor') @ IsA('Pawn') @ Class.IsA('Class') @ Class.Name);  // expect: True False True ObjectsAndClasses
    Log(ClassIsChildOf(Class, Class) @ ClassIsChildOf(class'Actor', Class) @ ClassIsChildOf(None, None));  // expect: True False False
    Log(DynamicLoadObject("engine.PAWN", class'Class') @ FindObject("Engine.Pawn", class'Class'));  // expect: Engine.Pawn Engine.Pawn
    Log(DynamicLoadObject("Core.Pawn", class'Class', true) @ FindObject("A.B", class'Sound'));  // expect: None None
    O = DynamicLoadObject("No.Such", class'Class');                     // expect warn: Failed to load 'No.Such'
    O = DynamicLoadObject("Pkg.Bang", class'Sound');
    Log(O.Name @ O == Sound'Pkg.Bang');                                 // expect: Bang True
    Older = new class'Token';
    Older.Saved = 1;
    Older.Unsaved = 1;
    Older.SaveConfig();
    Newer = new class'Token';
    Log(Newer.Saved @ Newer.Unsaved @ IsOnConsole() @ Len(Localize("A", "B", "C")));  // expect: 1 0 False 0
    foreach AllObjects(class'Token', O)
        Log(O.Name);                                                    // expect: Token0
                                                                        // expect: Token1
}
