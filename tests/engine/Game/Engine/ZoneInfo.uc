class ZoneInfo extends Actor;
