class Parent extends Actor;

function GainedChild(Actor Other) { Log(Name @ "gained" @ Other.Name); }
function LostChild(Actor Other) { Log(Name @ "lost" @ Other.Name); }
function UnTouch(Actor Other) { Log(Name @ "untouched" @ Other.Name); }
