class Ball extends Actor;

var bool bRefuses;

function Say(string What, Actor Other) { Log(Name @ What @ Other.Name); }

function Touch(Actor Other) { Say("touches", Other); }
function UnTouch(Actor Other) { Say("leaves", Other); }
function Bump(Actor Other) { Say("bumps", Other); }
function bool EncroachingOn(Actor Other) { Say("encroaches on", Other); return bRefuses; }
function EncroachedBy(Actor Other) { Say("is encroached by", Other); }
function HitWall(vector Normal, Actor Wall) { Say("hits" @ Normal, Wall); SetPhysics(PHYS_None); }
function Landed(vector Normal) { Log("landed" @ Normal @ Velocity @ Physics); }

defaultproperties
{
    bCollideActors=True
    CollisionRadius=10
    CollisionHeight=10
}
