// A placeholder for an asset. The scenario's [sounds] table says how long it lasts.
class Sound extends Object;
