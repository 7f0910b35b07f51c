class Plain extends Actor;
