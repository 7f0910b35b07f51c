// A native of the other class would read that class's variables too.
class Outsider extends Actor;

event PostBeginPlay()
{
    local Thing Plain;

    Plain = new class'Thing';
    Plain.Vanish(); // expect warn: Accessed 'Destroy' through Super of an unrelated class
}
