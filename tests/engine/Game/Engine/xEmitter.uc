class xEmitter extends Actor;

var bool mRegen;
var float mDelayRange[2], mLifeRange[2];

defaultproperties
{
    mRegen=True
    mDelayRange(1)=0.1
    mLifeRange(0)=0.2
    mLifeRange(1)=0.4
    RemoteRole=ROLE_None
}
