class AccessedNone extends Actor;

var AccessedNone Next;
var class<AccessedNone> Kind;
var array<int> List;
var int Count, Cells[2];
var array<Actor> Others;

function int Loud() { Log("evaluated"); return 1; }
function vector Take(int N) { return vect(1,1,1); }
function AccessedNone Nobody() { return None; }
function Set(out int N) { N = 9; }
static function int Five() { return 5; }

function PostBeginPlay()
{
    local Actor A;

    Log(Next.Take(Loud()));                  // expect warn: Accessed None 'Next'
                                             // expect: 0.00,0.00,0.00
    Count = Nobody().Next.Count;             // expect warn: Accessed None 'Nobody'
                                             // expect warn: Accessed None 'Next'
    Count = Pawn(A).Health;                  // expect warn: Accessed None 'A'
    Others.Length = 1;
    Others[0].Destroy();                     // expect warn: Accessed None 'Others'
    Count = Next.List.Length;                // expect warn: Accessed None 'Next'
    Next.Velocity.X = 1;                     // expect warn: Accessed None 'Next'
                                             // expect warn: Attempt to assign variable through None
    Next.List[3] = 1;                        // expect warn: Accessed None 'Next'
                                             // expect warn: Attempt to assign variable through None
    Next.Cells[Count] = 1;                   // expect warn: Accessed None 'Next'
                                             // expect warn: Attempt to assign variable through None
    Set(Next.Count);                         // expect warn: Accessed None 'Next'
    Next.Set(List[4]);                       // expect warn: Accessed None 'Next'
    foreach Next.AllActors(class'Actor', A)  // expect warn: Accessed None 'Next'
        Log("never");
    Count = Kind.default.Count;              // expect warn: Accessed null class context 'Kind'
    Count = Kind.static.Five();              // expect warn: Accessed null class context 'Kind'
    Log(Count @ List.Length);                // expect: 0 0
}
