class Crow extends Bird;

static function string Cry() { return Super.Cry() $ "!"; }
function string Line() { return "crow" @ Super(Animal).Line(); }
