class Marker extends Actor;

function Trigger(Actor Other, Pawn EventInstigator) { Log(Name @ "triggered"); }
function UnTrigger(Actor Other, Pawn EventInstigator) { Log(Name @ "untriggered"); }
