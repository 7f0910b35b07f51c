class Idea extends Object
    abstract;
