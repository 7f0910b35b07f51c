class Team extends Object;

var int Index, Score;

function int GetIndex() { return Index; }
function AddScore(int Points) { Score += Points; }
