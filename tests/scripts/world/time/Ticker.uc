class Ticker extends Actor;

function Tick(float DeltaTime) { Log(Name); Disable('Tick'); }
