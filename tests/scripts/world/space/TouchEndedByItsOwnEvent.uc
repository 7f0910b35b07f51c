class TouchEndedByItsOwnEvent extends Actor;

function PostBeginPlay()
{
    Spawn(class'Ball');
    Spawn(class'Dodger');  // expect: Dodger0 leaves Ball0
                           // expect: Ball0 leaves Dodger0
}
