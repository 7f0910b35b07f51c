class Witness extends Actor;

function Say(string What) { Log(Name @ What); }

function PreBeginPlay() { Say("PreBeginPlay"); }
function BeginPlay() { Say("BeginPlay"); }
function PostBeginPlay() { Say("PostBeginPlay" @ Tag); }
function PostNetBeginPlay() { Say("PostNetBeginPlay"); }

auto state Living
{
    function BeginState() { Say("BeginState"); }
}
