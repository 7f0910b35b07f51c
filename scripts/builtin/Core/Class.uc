// The class of classes: what `class'Name'` is an object of.
class Class extends Object
    native;
