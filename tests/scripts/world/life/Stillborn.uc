class Stillborn extends Witness;

function BeginPlay() { Destroy(); }
