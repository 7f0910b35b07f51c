class Thing extends Object;

function Vanish() { Super(Actor).Destroy(); }
