class Events extends Actor;

function PostBeginPlay()
{
    Spawn(class'Marker',, 'Door');
    Spawn(class'Marker');
    Spawn(class'Marker',, 'Door');
    TriggerEvent('', Self, None);
    TriggerEvent('Door', Self, None);      // expect event: Door
                                           // expect: Marker0 triggered
                                           // expect: Marker2 triggered
    UntriggerEvent('Marker', Self, None);  // expect: Marker1 untriggered
}
