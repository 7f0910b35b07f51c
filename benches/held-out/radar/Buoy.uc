class Buoy extends Actor;
