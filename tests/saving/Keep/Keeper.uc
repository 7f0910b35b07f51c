// Does at random everything that a saved world has to keep, and logs what it holds.
class Keeper extends Actor;

enum EMood { Calm, Cross, Giddy };

struct Entry
{
    var name Key;
    var float Weight;
    var array<int> Marks;
    var Keeper Witness;
    var byte Pair[2];
};

var EMood Mood;
var Entry Best;
var array<Entry> Entries;
var Note Notes;
var Keeper Friend;
var class<Actor> Kind;
var Sound Noise;
var string Diary;
var int Slots[3], Deeds;

function string Describe()
{
    return Mood @ Deeds @ Diary @ Friend @ Kind @ Noise @ Location @ Rotation @ LifeSpan
        @ TimerCounter @ NetUpdateTime @ default.Deeds @ Touching.Length
        @ GetPropertyText("Entries") @ GetPropertyText("Best") @ Slots[0] @ Slots[2];
}

function Act()
{
    local Note Added;
    local Keeper Other;
    local int Count;

    Deeds++;
    foreach DynamicActors(class'Keeper', Other)
        if (Rand(++Count) == 0)
            Friend = Other;
    switch (Rand(20))
    {
        case 0: Mood = EMood(Rand(3)); break;
        case 1: Entries[Entries.Length] = Best; break;
        case 2:
            Best.Key = Friend.Name;
            Best.Weight = FRand();
            Best.Marks[Rand(3)] = Deeds;
            Best.Witness = Friend;
            Best.Pair[1]++;
            break;
        case 3:
            Added = new class'Note';
            Added.Text = "n" $ Deeds;
            Added.Next = Notes;
            Added.OnRead = Added.Read;
            Notes = Added;
            break;
        case 4:
            if (Notes != None && Notes.Next != None)
            {
                Notes.Next.OnRead(string(Name));
                Notes.Next.Next = Notes;
            }
            break;
        case 5:
            if (Count < 6)
                Spawn(class'Keeper', Friend,, Location + VRand() * 30).LifeSpan = FRand() * 4;
            break;
        case 6: SetTimer(0.05 + FRand() * 0.4, Rand(2) == 0); break;
        case 7: LoopAnim('Sway', 0.5 + FRand() * 4, 0.1, 1); break;
        case 8: PlaySound(Sound'Bells.Ding', SLOT_Misc); break;
        case 9: Disable('Timer'); break;
        case 10: Enable('Timer'); break;
        case 11: default.Deeds++; break;
        case 12:
            Kind = Friend.Class;
            Noise = Sound(DynamicLoadObject("Bells.Dong" $ Rand(3), class'Sound'));
            break;
        case 13:
            Velocity = VRand() * 40;
            SetPhysics(PHYS_Projectile);
            break;
        case 14:
            RotationRate.Yaw = Rand(999);
            SetPhysics(PHYS_Rotating);
            break;
        case 15: Friend.GotoStateSince('Chiming', Level.ServerTime + FRand() - 0.5); break;
        case 16: Diary = Right(Diary $ Rand(10) $ "é", 12); break;
        case 17: Slots[Rand(3)] += Rand(9); break;
        case 18:
            if (Count > 3 && Friend != Self)
                Friend.Destroy();
            break;
        default: Friend.GotoState('Pottering', 'Resting');
    }
}

event Timer()
{
    Log("timer" @ Describe());
}

event AnimEnd(int Channel)
{
    Log("ended" @ Channel);
}

event Touch(Actor Other)
{
    Log("touches" @ Other.Name);
}

auto state Pottering
{
Begin:
    Act();
    Sleep(FRand() * 0.2);
    if (Rand(5) == 0)
    {
        PlayAnim('Bow', 3.0);
        FinishAnim();
    }
Resting:
    Sleep(0.05);
    Log(Describe());
    Goto('Begin');
}

state Chiming
{
Begin:
    Sleep(0.3);
    Log("chime" @ SharedRand(100));
    Sleep(0.3);
    Log("chime" @ SharedRand(100));
    GotoState('Pottering');
}

defaultproperties
{
    bCollideActors=True
    bFixedRotationDir=True
    Slots(2)=7
    RemoteRole=ROLE_SimulatedProxy
}
