class Base extends Actor;

function string Who() { return "Base"; }
function string Other() { return "Base"; }

state Lower
{
    function string Who() { return "Base.Lower"; }
Begin:
    Log("Base.Lower begins");
    goto 'Next';
Next:
    Log("Base.Lower next");
}

state Upper extends Lower
{
    function string Other() { return "Base.Upper" @ Super.Other(); }
}

state Deaf
{
    ignores Who;
}
