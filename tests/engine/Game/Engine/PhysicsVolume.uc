class PhysicsVolume extends Actor;
