class Scalars extends Actor;

var int Whole, Last, Bad;
var const byte Small;
var private float Real;
var bool bYes, bOne;
var EAxis ByTag, ByNumber;
var name Names[4];
var string Texts[4];
var class<Actor> Kinds[4];
var Object Things[3];

function PostBeginPlay()
{
    Log(Whole @ Last @ Bad @ Small @ Real @ bYes @ bOne @ ByTag @ ByNumber);  // expect: -2 2 3 7 2.50 True True 2 1
    Log(GetPropertyText("Names"));                                     // expect: (Idle,Idle,Idle,None)
    Log(Texts[0] $ "|" $ Texts[1] $ "|" $ Texts[2] $ "|" $ Texts[3]);  // expect: a"b\c\n|Press "Use" now|http://x|bare words
    Log(GetPropertyText("Kinds"));                                     // expect: (Engine.Pawn,Engine.Pawn,Engine.Pawn,None)
    Log(Things[0].Class @ Things[0] @ Things[1] == class'Pawn' @ Things[2] == class'Pawn');  // expect: Engine.Texture Pkg-2.9lives True True
}

defaultproperties
{
    Whole = -2.9;
    Last=1 // replaced
    /* Last=9 */
    Last=2 junk
    Bad=3
    Bad=MaxInt
    Unknown=1
    Small=7.5
    Real=+002.500000
    bYes=tRUE
    bOne=1
    ByTag=AXIS_Z
    ByNumber=1
    Names(0)=Idle;
    Names(1)="Idle"
    Names(2)='Idle'
    Names(3)=None
    Texts(0)="a\"b\\c\n"
    Texts(1)="Press "Use" now"; // why
    Texts(2)="http://x"
    Texts(3)=  bare words
    Kinds(0)=class'RenamedPackage.Pawn'
    Kinds(1)="Engine.Pawn"
    Kinds(2)=Pawn
    Kinds(3)=NoSuchClass
    Things(0)=Texture'Pkg-2.9lives'
    Things(1)=class'Pawn'
    Things(2)=Engine.Pawn
}
