class NavigationPoint extends Actor;

var const NavigationPoint nextNavigationPoint;

defaultproperties
{
    bNoDelete=True
}
