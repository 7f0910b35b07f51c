class Speaker extends Actor;

simulated function Whisper() { PlaySound(Sound'Pkg.Whisper'); }
simulated function Owned() { PlayOwnedSound(Sound'Pkg.Owned'); }
