class PlayerController extends Controller;

var Player Player;
var string Nickname;
var int Frames;

event PlayerTick(float DeltaTime)
{
    Frames++;
}
