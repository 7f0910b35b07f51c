class Dodger extends Ball;

function Touch(Actor Other) { SetLocation(vect(0,5000,0)); }
