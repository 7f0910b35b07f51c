class PlayerStart extends NavigationPoint;
